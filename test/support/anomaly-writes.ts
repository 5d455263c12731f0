import { onTestFinished, vi } from "vitest";
import { selectSeries } from "../../src/store/anomalies/series.ts";
import { AnomalyWriter } from "../../src/store/anomalies/writer.ts";

/** Until the test ends, calls `intercept(changes, cause)` inside each transaction that changes anomalies. */
export function interceptAnomalyWrites(intercept) {
  const { finish } = AnomalyWriter.prototype;
  const spy = vi.spyOn(AnomalyWriter.prototype, "finish").mockImplementation(async function (...args) {
    if (this.changes.length > 0) {
      const rows = await selectSeries(this.tx, [...new Set(this.changes.map(({ series }) => series))]);
      const changes = this.changes.map((change) => ({
        ...change,
        series: rows.find(({ id }) => id === change.series),
      }));
      await intercept(changes, this.cause);
    }
    return finish.apply(this, args);
  });
  onTestFinished(() => spy.mockRestore());
}
