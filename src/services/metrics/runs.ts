import { Counter, collectDefaultMetrics, Histogram, Registry } from "prom-client";
import type { RunRow } from "../../store/runs.ts";

/** A run's verdict, or its status if it has none. */
const OUTCOMES = ["pass", "warn", "fail", "failed", "cancelled"];
const DURATION_BUCKETS_SECONDS = [0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 900, 3600];

/** Prometheus metrics of this process and of the runs that ended in it. */
export class RunMetrics {
  readonly registry = new Registry();
  readonly #runs = this.#createCounter("assay_runs_total", "Stored runs that ended in this process.", "outcome");
  readonly #rows = this.#createCounter("assay_run_rows_total", "Rows that those runs checked.");
  readonly #findings = this.#createCounter("assay_run_findings_total", "Findings of those runs.");
  readonly #notEvaluatedRules = this.#createCounter(
    "assay_run_rules_not_evaluated_total",
    "Rules with the status not_evaluated in those runs.",
  );
  readonly #duration = new Histogram({
    name: "assay_run_duration_seconds",
    help: "From the start to the verdict of runs that succeeded.",
    labelNames: ["ruleset"],
    buckets: DURATION_BUCKETS_SECONDS,
    registers: [this.registry],
  });

  constructor() {
    collectDefaultMetrics({ register: this.registry });
  }

  /** Call it after the transaction that ends `run` has committed, because a rollback cannot undo it. */
  recordRun({ ruleset, status, verdict, rowCount, findingCount, summary, startedAt, finishedAt }: RunRow): void {
    const notEvaluatedCount = summary?.rules.filter((rule) => rule.status === "not_evaluated").length ?? 0;
    this.#runs.inc({ ruleset, outcome: verdict ?? status });
    this.#rows.inc({ ruleset }, rowCount ?? 0);
    this.#findings.inc({ ruleset }, findingCount ?? 0);
    this.#notEvaluatedRules.inc({ ruleset }, notEvaluatedCount);
    if (!verdict || !startedAt || !finishedAt) return;
    this.#duration.observe({ ruleset }, (finishedAt.getTime() - startedAt.getTime()) / 1000);
  }

  /** Starts each counter at 0, because `increase()` misses the first sample of a series. */
  initializeCounters(ruleset: string): void {
    for (const outcome of OUTCOMES) this.#runs.inc({ ruleset, outcome }, 0);
    for (const counter of [this.#rows, this.#findings, this.#notEvaluatedRules]) counter.inc({ ruleset }, 0);
  }

  #createCounter(name: string, help: string, ...extraLabels: string[]): Counter {
    return new Counter({ name, help, labelNames: ["ruleset", ...extraLabels], registers: [this.registry] });
  }
}
