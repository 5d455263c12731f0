import type { SubmittedInput } from "../model/run-request.ts";
import { type ProfileOptions, profileInput } from "../profile/profile.ts";
import { authorize, type Principal } from "./access.ts";
import type { Context } from "./context.ts";
import { loadRuleset } from "./library/rulesets.ts";
import { viewLibrary } from "./library/view.ts";
import { resolveSent } from "./runs/inputs.ts";
import { findSourceMarks } from "./sensitivity/marks.ts";
import { authorizeReferences } from "./source-access.ts";

export interface ProfileRequest extends Omit<ProfileOptions, "plan" | "marks"> {
  data: SubmittedInput;
  ruleset?: string | undefined;
}

/** A profile shows values from every column, so it requires the author role. Nothing is stored. */
export async function createProfile(
  context: Context,
  principal: Principal,
  { data, ruleset, ...options }: ProfileRequest,
): ReturnType<typeof profileInput> {
  authorize(principal, "author", ruleset);
  const input = resolveSent(data, context.config.connections);
  const reference = data.kind === "source" ? data.reference : undefined;
  if (reference) await authorizeReferences(context, principal, "read", [reference], null);
  const marks = reference ? await findSourceMarks(context, reference) : [];
  const plan = ruleset === undefined ? undefined : (await loadRuleset(context, ruleset)).plan;
  return profileInput(context.engine, viewLibrary(context), input, { ...options, plan, marks });
}
