// Starts Slack, a mail server and a webhook endpoint, which keep running through the service's faults.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { readXlsx } from "hucre";
import { startMail } from "../notify/mail.ts";
import { listenOnLoopback, startSlack } from "../notify/slack.ts";

/** `onNotice` is awaited after a notification arrives and before its sender gets the response. */
export async function startReceivers(onNotice: () => Promise<unknown> = async () => {}) {
  const [slack, mail] = await Promise.all([startSlack(), startMail()]);
  slack.overrides.set("chat.postMessage", () => onNotice().then(() => undefined));
  const hooks = [];
  const endpoint = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (!body) return;
    hooks.push({ ...JSON.parse(body), id: request.headers["webhook-id"] });
    await onNotice();
    response.end();
  });
  return {
    ...{ slack, mail, hooks },
    env: { ...slack.env, SMTP_URL: mail.url },
    webhookUrl: await listenOnLoopback(endpoint),
    /** Returns every cell of every workbook that arrived through the channel. */
    async listCells(channel: "slack" | "mail") {
      const attachments = mail.inbox.flatMap(({ attachments }) => attachments.map(({ content }) => content));
      const workbooks = await Promise.all(
        (channel === "slack" ? slack.uploads : attachments).map((bytes) => readXlsx(bytes)),
      );
      return new Set(workbooks.flatMap(({ sheets }) => sheets.flatMap(({ rows }) => rows.flat())));
    },
    close() {
      endpoint.close().closeAllConnections();
      return Promise.all([slack.close(), mail.close()]);
    },
  };
}

export type Receivers = Awaited<ReturnType<typeof startReceivers>>;
