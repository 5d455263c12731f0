import type { Engine } from "../../engine/job.ts";
import { AssayError } from "../../lib/errors.ts";
import type { RulesetDiagnostic, RulesetTest } from "../../model/outline.ts";
import type { RuleResult } from "../../model/run-result.ts";
import type { Input } from "../../model/table.ts";
import type { Plan } from "../../rules/plan.ts";

interface TestEnvironment {
  engine: Engine;
  lookups: Record<string, Input>;
  now: Date;
  signal?: AbortSignal | undefined;
}

const toJsonInput = (rows: unknown[]): Input => ({
  kind: "bytes",
  bytes: Buffer.from(JSON.stringify(rows)),
  format: "json",
});

async function runTest(
  plan: Plan,
  test: RulesetTest,
  { engine, lookups, now, signal }: TestEnvironment,
): Promise<RuleResult[]> {
  // A test never reaches a source: a table that it does not give is empty.
  const sent = plan.outline.tables.filter(({ name, lookup, nested }) => !nested && (test.tables[name] || !lookup));
  const checked = await engine.check(
    {
      plan,
      data: toJsonInput(test.rows),
      tables: Object.fromEntries(sent.map(({ name }) => [name, toJsonInput(test.tables[name] ?? [])])),
      lookups,
      params: test.params,
      secret: "",
      now: now.toISOString(),
      asOf: test.asOf ?? undefined,
    },
    { signal, isRulesetTest: true },
  );
  await checked.close();
  return checked.summary.rules;
}

async function findTestFailure(
  plan: Plan,
  test: RulesetTest,
  environment: TestEnvironment,
): Promise<string | undefined> {
  try {
    const results = await runTest(plan, test, environment);
    const raised = results.filter(({ findings }) => findings > 0).map(({ id }) => id);
    const describeMissed = (id: string): string => {
      const result = results.find((candidate) => candidate.id === id);
      return result?.status === "not_evaluated" ? `${id} (not_evaluated: ${result.reason})` : id;
    };
    const missed = test.raises
      .filter((id) => !raised.includes(id))
      .map(describeMissed)
      .join(", ");
    const extra = raised.filter((id) => !test.raises.includes(id)).join(", ");
    const differences = [missed && `does not raise ${missed}`, extra && `raises ${extra}, which it does not list`];
    return missed || extra ? `${differences.filter(Boolean).join(", and ")}.` : undefined;
  } catch (error) {
    // Later tests are not run after a timeout, because each of them could take as long.
    if (error instanceof AssayError && error.code === "limit_reached") {
      throw new AssayError("limit_reached", `The test "${test.name}" was stopped. ${error.message}`);
    }
    const isTestError = error instanceof AssayError && ["invalid_parameter", "invalid_request"].includes(error.code);
    if (!isTestError) throw error;
    return `cannot run. ${error.message}`;
  }
}

/** Returns a diagnostic for each of the ruleset's `tests` that fails. It needs no store. */
export async function runRulesetTests(plan: Plan, environment: TestEnvironment): Promise<RulesetDiagnostic[]> {
  const diagnostics: RulesetDiagnostic[] = [];
  for (const test of plan.outline.tests) {
    if (environment.signal?.aborted) throw new AssayError("cancelled", "The tests were cancelled.");
    const failure = await findTestFailure(plan, test, environment);
    if (failure)
      diagnostics.push({ message: `The test "${test.name}" ${failure}`, line: test.line, column: test.column });
  }
  return diagnostics;
}
