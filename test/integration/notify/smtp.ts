// SMTP responses and TLS.
import { SMTPServer } from "smtp-server";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { buildTransportOptions, sendMail } from "../../../src/notify/channels/mail/smtp.ts";
import { buildAgesCsv, harness } from "../../support/notify/fixture.ts";
import { listenOnLoopback } from "../../support/notify/slack.ts";

afterEach(() => {
  harness.mail.inspectMessage = undefined;
});

async function createMailOwner(id: string, ...names: string[]) {
  const email = names.map((name) => `${name}@${id}.example.org`);
  const team = await harness.createOwner(id, { email, slack: { channel: undefined } });
  await team.run(buildAgesCsv("kim"));
  return { ...team, email, countMessages: () => email.map((address) => harness.mail.to(address).length) };
}

const TEST_MAIL = {
  ...{ from: "assay@example.org", to: ["direct@example.org"], recipients: ["direct@example.org"] },
  ...{ subject: "Test", text: "Test", html: "Test", messageId: "<test@example.org>", date: new Date(0) },
};

test("only the recipients that were deferred are retried, with the same message", async () => {
  const { mail, advanceTime } = harness;
  const team = await createMailOwner("greylist", "accepted", "once", "twice", "gone");
  mail.recipientResponses.set(team.email[1], [450]).set(team.email[2], [552, 451]);
  await team.sendDigest();
  expect(team.countMessages()).toEqual([1, 0, 0, 0]);
  await advanceTime({ seconds: 5 });
  expect(team.countMessages()).toEqual([1, 1, 0, 0]);
  await advanceTime({ seconds: 5 });
  await advanceTime({ minutes: 30 });
  expect(team.countMessages()).toEqual([1, 1, 1, 0]);
  const [[original], , [retried]] = team.email.map(mail.to);
  expect(retried).toMatchObject({
    messageId: original.messageId,
    subject: original.subject,
    text: expect.stringContaining("kim"),
  });
  expect(retried.attachments).toHaveLength(1);
});

test("a deferred address is retried beside one that bounced, but not after it was removed", async () => {
  const team = await createMailOwner("mixed", "deferred", "gone");
  harness.mail.recipientResponses.set(team.email[0], [450]);
  await team.sendDigest();
  const removal = await createMailOwner("removal", "stays", "leaves");
  harness.mail.recipientResponses.set(removal.email[1], [450]);
  await removal.sendDigest();
  await harness.service.put("/v1/owners/removal", { email: [removal.email[0]] });
  await harness.advanceTime({ seconds: 5 });
  expect([...team.countMessages(), ...removal.countMessages()]).toEqual([1, 0, 1, 0]);
});

test("a message that is too large is sent again without the workbook", async () => {
  const team = await createMailOwner("oversize", "reader");
  harness.mail.inspectMessage = ({ attachments }) => (attachments.length > 0 ? 552 : undefined);
  const { deliveries } = await harness.service.post("/v1/owners/oversize/digest");
  expect(deliveries).toMatchObject([{ status: "delivered", attempts: 1 }]);
  expect(harness.mail.to(team.email[0])).toMatchObject([
    { attachments: [], text: expect.stringContaining("too large to attach") },
  ]);
});

test("a retry keeps its Message-ID unless the digest has changed", async () => {
  const team = await createMailOwner("stable", "reader");
  const messageIds = [];
  harness.mail.inspectMessage = ({ messageId }) => (messageIds.push(messageId) < 3 ? 451 : undefined);
  await team.sendDigest();
  await harness.advanceTime({ seconds: 5 });
  await team.run(buildAgesCsv("kim", "lou"));
  await harness.advanceTime({ seconds: 15 });
  await team.sendDigest();
  expect(messageIds.map((id) => messageIds.indexOf(id))).toEqual([0, 0, 2, 3]);
});

test("the server has ten minutes to accept a message, unless the service is stopping", async () => {
  expect(buildTransportOptions(harness.mail.url).socketTimeout).toBe(600_000);
  const shutdown = new AbortController();
  harness.mail.inspectMessage = () => new Promise(() => shutdown.abort());
  await expect(sendMail(harness.mail.url, TEST_MAIL, shutdown.signal)).rejects.toMatchObject({ isFinal: false });
});

test.each([
  ["smtp://user:secret@mail.example.org:587", true],
  ["smtp://10.0.0.1", true],
  ["smtp://127.example.org", true],
  ["smtp://mail.example.org?requireTLS=false", undefined],
  ["smtp://mail.example.org?ignoreTLS=true", undefined],
  ["smtp://localhost:25", undefined],
  ["smtp://127.0.0.2", undefined],
  ["smtp://[::1]:25", undefined],
])("the default of requireTLS for %s is %s", (url, expected) => {
  expect(buildTransportOptions(url).requireTLS).toBe(expected);
});

test("where TLS is required, a server without STARTTLS gets nothing, and the error names the opt-out", async () => {
  const send = (query) => sendMail(harness.mail.url + query, TEST_MAIL, new AbortController().signal);
  await expect(send("?requireTLS=true")).rejects.toMatchObject({
    isFinal: false,
    message: expect.stringContaining("?requireTLS=false"),
  });
  expect(harness.mail.to("direct@example.org")).toEqual([]);
  await send("?requireTLS=false");
  expect(harness.mail.to("direct@example.org")).toHaveLength(1);
});

test.each(["smtp", "smtps"])("%s:// logs in over TLS, and only if the certificate is trusted", async (scheme) => {
  const logins = [];
  const server = new SMTPServer({
    secure: scheme === "smtps",
    disableReverseLookup: true,
    onAuth({ username }, { secure }, done) {
      logins.push({ username, secure });
      done(null, { user: username });
    },
  }).on("error", () => {});
  onTestFinished(() => void server.close());
  const url = `${(await listenOnLoopback(server.server)).replace("http://", `${scheme}://assay:secret@`)}?requireTLS=true`;
  const send = (query) => sendMail(url + query, TEST_MAIL, new AbortController().signal);
  await expect(send("")).rejects.toMatchObject({ isFinal: false });
  await send("&tls.rejectUnauthorized=false");
  expect(logins).toEqual([{ username: "assay", secure: true }]);
});
