// Starts a service with its own Slack emulator and mail server, and simulates their users.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { endSnoozes } from "../../../src/services/anomalies/transaction.ts";
import { queueDueDigests } from "../../../src/services/notify/digests.ts";
import { createFakeClock, startTestService } from "../service.ts";
import { findBlockKitErrors } from "./block-kit.ts";
import { startMail } from "./mail.ts";
import { createSignatureHeaders, findButton, startSlack } from "./slack.ts";

export const AGES = `
key: [id]
coverage: full
columns:
  id: { unique: true }
  age: { type: integer, max: 120 }
`;

/** Builds a CSV in which these ids exceed the maximum age. */
export const buildAgesCsv = (...ids: string[]) => `id,age\nfine,30\n${ids.map((id) => `${id},200\n`).join("")}`;

export async function createNotificationFixture(env: Record<string, string> = {}) {
  const [slack, mail, clock] = [await startSlack(), await startMail(), createFakeClock()];
  const [inputDirectory, startTime] = [mkdtempSync(join(tmpdir(), "assay-notify-")), clock.now()];
  const defaultEnv = {
    ASSAY_PUBLIC_URL: "https://assay.example",
    ASSAY_CONNECTION_DROP: pathToFileURL(inputDirectory).href,
  };
  const service = await startTestService({ clock, env: { ...slack.env, SMTP_URL: mail.url, ...defaultEnv, ...env } });

  async function drain() {
    await service.slackApp.drain();
    await service.context.outbox.drain();
  }

  /** Sends a signed Slack request, and waits for its asynchronous work. */
  async function postSlackEvent(body: string) {
    const response = await service
      .as(null)
      .request("POST", "/slack/events", body, createSignatureHeaders(body, clock.now()));
    if (response.body.text || response.body.options) slack.errors.push(...findBlockKitErrors(response.body));
    await drain();
    return response;
  }

  const interact = (payload: object) =>
    postSlackEvent(
      String(new URLSearchParams({ payload: JSON.stringify({ team: { id: "T1" }, user: slack.ana, ...payload }) })),
    );

  /** `source` is a message with its channel, or a Home view. Returns the modal that the click opened, if any. */
  async function click(source, label: string, { after = "", user = slack.ana, ...overrides } = {}) {
    const { action_id, value, type } = findButton(source, label, after);
    const { trigger_id } = await slack.api("views.generateTriggerId", { user_id: user.id });
    const origin = source.channel
      ? { channel: { id: source.channel }, response_url: `${slack.url}/respond` }
      : { view: source };
    const openedCount = slack.getCalls("views.open").length;
    const payload = { type: "block_actions", user, trigger_id, actions: [{ type, action_id, value }], ...origin };
    expect((await interact({ ...payload, ...overrides })).status).toBe(200);
    return slack.getCalls("views.open")[openedCount]?.view;
  }

  async function submit(view, inputValues: Record<string, string>, user = slack.ana) {
    const buildInputState = ({ type, initial_option }, response) => {
      if (type === "datepicker") return { selected_date: response ?? null };
      if (type === "plain_text_input") return { value: response ?? null };
      return { selected_option: response ? { value: response } : (initial_option ?? null) };
    };
    const inputs = view.blocks.filter(({ type }) => type === "input");
    const values = Object.fromEntries(
      inputs.map(({ block_id, element }) => [
        block_id,
        { [element.action_id]: buildInputState(element, inputValues[block_id]) },
      ]),
    );
    return (await interact({ type: "view_submission", user, view: { ...view, state: { values } } })).body;
  }

  async function command(text: string, channel: string, user = slack.ana) {
    const form = {
      command: "/assay",
      text,
      team_id: "T1",
      user_id: user.id,
      user_name: user.username,
      channel_id: channel,
    };
    return (await postSlackEvent(String(new URLSearchParams({ ...form, response_url: `${slack.url}/respond` })))).body;
  }

  const getLatestHome = () => slack.getCalls("views.publish").at(-1).view;

  async function openHome(user = slack.ana) {
    const event = { type: "app_home_opened", user: user.id, tab: "home" };
    await postSlackEvent(JSON.stringify({ type: "event_callback", team_id: "T1", event }));
    return getLatestHome();
  }

  /** Advances the clock, and runs the service's periodic notification tasks. */
  async function advanceTime(time: Parameters<typeof clock.advance>[0] | string) {
    if (typeof time === "string") clock.set(time);
    else clock.advance(time);
    await endSnoozes(service.context);
    await queueDueDigests(service.context);
    await drain();
  }

  const teams: string[] = [];

  /** Asserts that no payload violated a limit, and disables this test's owners so later tests skip them. */
  async function reset() {
    slack.overrides.clear();
    for (const id of teams.splice(0)) await service.put(`/v1/owners/${id}`, {});
    await drain();
    clock.set(startTime);
    slack.calls.length = 0;
    expect(slack.errors.splice(0)).toEqual([]);
  }

  /** Creates an owner with a Slack channel, and a ruleset with the same id. */
  async function createOwner(id: string, settings = {}, rules = AGES) {
    teams.push(id);
    const channel = await slack.createChannel(id);
    await service.put(`/v1/owners/${id}`, { ...settings, slack: { channel, ...settings.slack } });
    await service.put(`/v1/rulesets/${id}`, `owner: ${id}\n${rules}`);
    const listDigests = () => slack.listDigests(channel);
    return {
      ...{ id, channel, listDigests },
      getLatestDigest: async () => (await listDigests()).at(-1),
      /** Returns the first line of each digest so far. */
      listHeadlines: async () => (await listDigests()).map(({ text }) => text.split(": ").at(-1)),
      run: (file: string, query = "") => service.post(`/v1/rulesets/${id}/runs${query}`, file).finally(drain),
      /** Sends a digest, and returns the new message if there is one. */
      async sendDigest() {
        const before = (await listDigests()).length;
        await service.post(`/v1/owners/${id}/digest`).finally(drain);
        return (await listDigests())[before];
      },
      async getAnomaly(key: string) {
        const { items } = await service.get(`/v1/anomalies?ruleset=${id}&key=${key}`);
        return service.get(`/v1/anomalies/${items[0].id}`);
      },
      async triage(key: string, verb: string, body = {}) {
        await service.post(`/v1/anomalies/${(await this.getAnomaly(key)).id}/${verb}`, body).finally(drain);
      },
    };
  }

  return {
    ...{
      slack,
      mail,
      clock,
      service,
      drain,
      postSlackEvent,
      interact,
      click,
      submit,
      command,
      openHome,
      getLatestHome,
      advanceTime,
      createOwner,
      reset,
      inputDirectory,
    },
    /** Returns the text of the latest ephemeral response. */
    getEphemeralText: () =>
      slack.calls.findLast(({ method }) => method === "respond" || method === "chat.postEphemeral")?.text,
    async close() {
      await service.close();
      await Promise.all([slack.close(), mail.close()]);
      rmSync(inputDirectory, { recursive: true });
    },
  };
}

/** The suites share one fixture, because a service is slow to start. `useNotificationFixture` populates it. */
export const harness = {} as Awaited<ReturnType<typeof createNotificationFixture>>;

export function useNotificationFixture() {
  beforeAll(
    async () => void Object.assign(harness, await createNotificationFixture({ ASSAY_DEFAULT_OWNER: "operator" })),
  );
  afterEach(() => harness.reset());
  afterAll(() => harness.close?.());
}
