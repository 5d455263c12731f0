import type { HttpBindings } from "@hono/node-server";
import type { Principal } from "../services/access.ts";
import type { Context } from "../services/context.ts";

export interface SlackRequest {
  body: string;
  signature: string | undefined;
  timestamp: string | undefined;
}

/** app.ts binds it to `receiveSlackRequest` in slack/receiver.ts. */
export type SlackReceiver = (request: SlackRequest) => Promise<object | undefined>;

export interface ApiEnv {
  Bindings: HttpBindings;
  Variables: { context: Context; principal: Principal; requestId: string; receiveSlackRequest: SlackReceiver };
}
