import { describe } from "vitest";
import { useNotificationFixture } from "../../support/notify/fixture.ts";

useNotificationFixture();

// First, because the default owner would also get the anomalies that later suites leave behind.
describe("fallback", () => import("./fallback.ts"));
describe("digests", () => import("./digests.ts"));
describe("people", () => import("./slack-interactions.ts"));
describe("Slack workflow", () => import("./slack-workflow.ts"));
describe("decisions", () => import("./decisions.ts"));
describe("timing", () => import("./timing.ts"));
describe("routing", () => import("./routing.ts"));
describe("incidents", () => import("./incidents.ts"));
describe("outbox", () => import("./outbox.ts"));
describe("Socket Mode", () => import("./socket.ts"));
describe("monitors", () => import("./monitors.ts"));
describe("channel conformance", () => import("./channel-conformance.ts"));
