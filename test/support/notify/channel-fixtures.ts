// Connects each registered channel to its test server, for the conformance suite.
import { findBlockKitErrors } from "./block-kit.ts";
import { harness } from "./fixture.ts";
import { getMessageText } from "./slack.ts";

export type FailureKind = "transient" | "permanent";

interface ChannelFixture {
  /** Owner settings that enable this channel alone. A test team has a Slack channel unless it is unset. */
  buildSettings(ownerId: string): object;
  /** The markup of each digest that the server has received for `team`. */
  listMessages(team): Promise<string[]>;
  /** Describes each of the receiver's size limits that the latest digest exceeds. */
  listLimitViolations(team): Promise<string[]>;
  /** Makes the server reject the next digest. */
  injectFailure(team, kind: FailureKind): void;
  /** Cells that the receiver would interpret as markup, each with its escaped form. */
  escapes: Record<string, string>;
}

/** Mail clients truncate a longer HTML body. */
const MAX_HTML_BYTES = 100_000;

const getMailAddress = (ownerId: string) => `${ownerId}@example.org`;

export const channelFixtures: Record<string, ChannelFixture> = {
  slack: {
    buildSettings: () => ({}),
    listMessages: async (team) => (await team.listDigests()).map(getMessageText),
    listLimitViolations: async () => findBlockKitErrors(harness.slack.getCalls("chat.postMessage").at(-1)),
    injectFailure(_team, kind) {
      const responses = [kind === "transient" ? { status: 503 } : { body: { ok: false, error: "is_archived" } }];
      harness.slack.overrides.set("chat.postMessage", () => responses.shift());
    },
    escapes: { "<!channel>": "&lt;!channel&gt;", "<@U1>": "&lt;@U1&gt;" },
  },
  mail: {
    buildSettings: (ownerId) => ({ email: [getMailAddress(ownerId)], slack: { channel: undefined } }),
    listMessages: async (team) => harness.mail.to(getMailAddress(team.id)).map(({ html }) => html),
    async listLimitViolations(team) {
      const byteCount = Buffer.byteLength(harness.mail.to(getMailAddress(team.id)).at(-1).html);
      return byteCount > MAX_HTML_BYTES ? [`The HTML body has ${byteCount} bytes.`] : [];
    },
    injectFailure(team, kind) {
      harness.mail.recipientResponses.set(getMailAddress(team.id), [kind === "transient" ? 451 : 550]);
    },
    escapes: {
      "<script>alert(1)</script>": "&lt;script&gt;alert(1)&lt;/script&gt;",
      "<img src=x>": "&lt;img src=x&gt;",
    },
  },
};
