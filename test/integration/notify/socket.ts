// Socket Mode. The emulator has none, so a plain WebSocket server sends Slack's envelopes.

import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { startSlackApp } from "../../../src/slack/receiver.ts";
import { buildAgesCsv, createNotificationFixture, harness as sharedHarness } from "../../support/notify/fixture.ts";
import { findButton, getMessageText } from "../../support/notify/slack.ts";

test("the service starts without a connection, retries, handles a click, and reconnects before a refresh", async () => {
  const harness = await createNotificationFixture({ SLACK_APP_TOKEN: "xapp-test", SLACK_SIGNING_SECRET: "" });
  const { slack, service } = harness;
  const server = new WebSocketServer({ server: slack.proxy });
  onTestFinished(() => harness.close().finally(() => server.close()));
  const team = await harness.createOwner("socket");
  await team.run(buildAgesCsv("kim"));
  const message = await team.sendDigest();
  expect(service.logs.join()).toContain("Socket Mode could not connect");
  expect((await harness.interact({ type: "block_actions" })).status).toBe(401);

  async function waitForConnection() {
    const [socket] = await once(server, "connection");
    socket.send(JSON.stringify({ type: "hello" }));
    return socket;
  }
  async function send(socket, type, payload) {
    socket.send(JSON.stringify({ envelope_id: type, type, payload, accepts_response_payload: true }));
    const [reply] = await once(socket, "message");
    await harness.drain();
    return JSON.parse(reply);
  }
  slack.overrides.set("apps.connections.open", () => ({ body: { ok: true, url: slack.url.replace("http", "ws") } }));
  const first = await waitForConnection();
  const actions = [findButton(message, "Acknowledge")];
  const click = { type: "block_actions", team: { id: "T1" }, user: slack.ana, channel: { id: team.channel }, actions };
  expect(await send(first, "interactive", click)).toMatchObject({ envelope_id: "interactive" });
  expect(getMessageText(await team.getLatestDigest())).toContain(`Acknowledged by <@${slack.ana.id}>`);

  const command = { command: "/assay", text: "help", team_id: "T1", user_id: slack.ana.id, channel_id: team.channel };
  const requestHelp = async (socket) => (await send(socket, "slash_commands", command)).payload.text;
  let current = first;
  for (const reason of ["warning", "refresh_requested"]) {
    const previous = current;
    previous.send(JSON.stringify({ type: "disconnect", reason }));
    current = await waitForConnection();
    expect(await requestHelp(previous)).toContain("/assay status");
    expect(await requestHelp(current)).toContain("/assay status");
    previous.send(JSON.stringify({ type: "disconnect", reason: "refresh_requested" }));
    await once(previous, "close");
  }

  current.terminate();
  expect(await requestHelp(await waitForConnection())).toContain("/assay status");
});

test("a worker opens no socket", async () => {
  const { context } = sharedHarness.service;
  const config = { ...context.config, ASSAY_ROLE: "worker", SLACK_APP_TOKEN: "xapp-test" };
  expect(await startSlackApp({ ...context, config })).toBeUndefined();
});
