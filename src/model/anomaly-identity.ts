import { hash } from "node:crypto";
import type { RuleOutline } from "./outline.ts";

/** The ruleset, dataset and partition that a run's findings belong to. */
export interface DatasetPartition {
  ruleset: string;
  dataset: string;
  partition: string | null;
}

/** One rule in one dataset partition. A series and a subject together identify an anomaly. */
export interface Series extends DatasetPartition {
  /** 16 hex digits. */
  id: string;
  rule: string;
}

export const hashJson = (value: unknown, hexDigits: number) =>
  hash("sha256", JSON.stringify(value)).slice(0, hexDigits);

export function buildSeries(location: DatasetPartition, rule: Pick<RuleOutline, "id" | "partitioned">): Series {
  const { ruleset, dataset } = location;
  const partition = rule.partitioned ? location.partition : null;
  return { id: hashJson([ruleset, dataset, partition, rule.id], 16), ruleset, dataset, partition, rule: rule.id };
}

/**
 * Concatenates 16 hex digits each of `series` and `subject` as a UUID. Both are hashes already, so this needs no
 * hashing, and the anomalies of a series are adjacent in the primary key index.
 */
export function buildAnomalyId(series: string, subject: string): string {
  return `${series.slice(0, 8)}-${series.slice(8, 12)}-${series.slice(12)}-${subject.slice(0, 4)}-${subject.slice(4, 16)}`;
}

export const getAnomalySubject = (id: string): string => id.slice(19).replace("-", "");

export const isAnomalyId = (text: string) => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text);
