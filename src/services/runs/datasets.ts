// The dataset and coverage of a run that does not state them.
import { getSourceParameters, selectParameters } from "../../anomalies/input-scope.ts";
import type { Coverage } from "../../model/outline.ts";
import { getScheduleSubmitter, type RunRequest } from "../../model/run-request.ts";
import type { ParameterValues, SourceReference } from "../../model/table.ts";
import { listReferencedParams } from "../../rules/expressions/expression.ts";
import type { Plan } from "../../rules/plan.ts";
import {
  findSourceDataset,
  hasRunInDataset,
  insertSourceDataset,
  isDatasetRegistered,
  lockSourceDatasets,
  selectUnregisteredRuns,
} from "../../store/datasets.ts";
import type { Db } from "../../store/db.ts";
import type { Context } from "../context.ts";
import type { Ruleset } from "../library/rulesets.ts";
import { keyedHash } from "../secret.ts";

const UPLOAD_DATASET = "default";
const MAX_NAME_LENGTH = 180;
const SUFFIX_DIGITS = 8;

/** The coverage that the run or its ruleset states. A ruleset's own `source` is what its `coverage` describes. */
export function getStatedCoverage({ outline }: Plan, { coverage, data }: RunRequest): Coverage | undefined {
  const isUploadInPlaceOfSource = outline.source !== null && data !== undefined && data.kind !== "source";
  return coverage ?? (isUploadInPlaceOfSource ? undefined : outline.coverage) ?? undefined;
}

/** A warning for a schedule whose source can name other data in each run, while nothing states its coverage. */
export function getCoverageWarning(
  plan: Plan,
  request: RunRequest,
  source: SourceReference | undefined,
): string | undefined {
  const partitionNames = listReferencedParams(plan.partition);
  const [name] = getSourceParameters(plan, source).filter((candidate) => !partitionNames.includes(candidate));
  if (name === undefined || getStatedCoverage(plan, request)) return undefined;
  return `The source depends on $${name}, so a run does not resolve absent rows that were found under another value of it. If each run reads a snapshot of the whole dataset, set \`coverage: full\`.`;
}

interface SourceRead {
  source: SourceReference;
  mapping: RunRequest["mapping"];
  params: ParameterValues;
}

function hashSourceRead({ secret }: Context, plan: Plan, { source, mapping = {}, params }: SourceRead): string {
  const partitionNames = listReferencedParams(plan.partition);
  const parameters = plan.params.filter(({ name }) => !partitionNames.includes(name));
  const { connection, table, path, query } = source;
  const overrides = selectParameters(parameters, params, ({ derived }) => derived !== null);
  return keyedHash(
    secret,
    "source",
    JSON.stringify([connection, table, path, query, Object.entries(mapping).sort(), overrides]),
  );
}

/** The dataset that held this source's anomalies before any was registered. A schedule has its own, so it comes last. */
async function findUnregisteredDataset(context: Context, db: Db, { id, plan }: Ruleset, read: SourceRead) {
  const sourceHash = hashSourceRead(context, plan, read);
  // A summary does not say whether a derived value was sent, so it counts only if this run sends one.
  const isComparable = ([name]: [string, unknown]) =>
    Object.hasOwn(read.params, name) || !plan.params.some((parameter) => parameter.name === name && parameter.derived);
  const matching = (await selectUnregisteredRuns(db, id, read.source)).filter(
    ({ options: { source, mapping }, summary }) => {
      const params = Object.fromEntries(Object.entries(summary?.params ?? {}).filter(isComparable));
      return source && hashSourceRead(context, plan, { source, mapping, params }) === sourceHash;
    },
  );
  const { connection, table } = read.source;
  const manualDataset = table ? `${connection}.${table}` : UPLOAD_DATASET;
  const run =
    matching.find(({ dataset }) => dataset === manualDataset) ??
    matching.find(({ dataset, submittedBy }) => submittedBy === getScheduleSubmitter(dataset));
  return run?.dataset;
}

/**
 * The dataset of a run for which neither the request nor the ruleset names one. With `shouldRegister`, later runs of
 * the same source get the same. A schedule that has run under its own id keeps that, also after it is edited.
 */
export async function getDefaultDataset(
  context: Context,
  ruleset: Ruleset,
  { mapping, params = {}, ownDataset: scheduleId }: RunRequest,
  source: SourceReference | undefined,
  shouldRegister: boolean,
): Promise<string> {
  if (!source) return UPLOAD_DATASET;
  const { store } = context;
  const read = { source, mapping, params };
  const sourceHash = hashSourceRead(context, ruleset.plan, read);
  const keepsScheduleId =
    scheduleId !== undefined &&
    (await hasRunInDataset(store, {
      ruleset: ruleset.id,
      dataset: scheduleId,
      submittedBy: getScheduleSubmitter(scheduleId),
    }));

  const createName = async (db: Db): Promise<string> => {
    if (keepsScheduleId) return scheduleId;
    const name =
      scheduleId ?? `${source.connection}.${source.table ?? source.path ?? "query"}`.slice(0, MAX_NAME_LENGTH);
    const isAmbiguous = name === UPLOAD_DATASET || (scheduleId === undefined && source.query !== undefined);
    const needsSuffix = isAmbiguous || (await isDatasetRegistered(db, ruleset.id, name));
    return needsSuffix ? `${name}-${sourceHash.slice(0, SUFFIX_DIGITS)}` : name;
  };
  const chooseDataset = async (db: Db): Promise<string> =>
    (await findUnregisteredDataset(context, db, ruleset, read)) ?? createName(db);
  const registerDataset = async (tx: Db): Promise<string> => {
    await lockSourceDatasets(tx, ruleset.id);
    const concurrent = await findSourceDataset(tx, ruleset.id, sourceHash);
    const dataset = concurrent ?? (await chooseDataset(tx));
    if (concurrent === undefined) await insertSourceDataset(tx, { ruleset: ruleset.id, sourceHash, dataset });
    return dataset;
  };
  const dataset =
    (await findSourceDataset(store, ruleset.id, sourceHash)) ??
    (await (shouldRegister ? store.transaction(registerDataset) : chooseDataset(store)));
  return keepsScheduleId ? scheduleId : dataset;
}
