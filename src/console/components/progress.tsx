import { formatCount, formatNumber } from "../../lib/format.ts";
import { pages } from "../../services/links.ts";
import type { getRun } from "../../services/runs/read.ts";
import { formatDuration } from "../format.ts";

type RunWithProgress = Awaited<ReturnType<typeof getRun>>;

const phaseLabels = {
  waiting: "Waiting for a worker",
  reading: "Reading the data",
  checking: "Checking each row",
  reporting: "Checking across rows, and gathering findings",
  saving: "Saving the anomalies",
};

/** console.js refreshes the `data-live` element. The button is outside that element, so that it keeps the focus. */
export function Progress({ run, now, canCancel }: { run: RunWithProgress; now: Date; canCancel: boolean }) {
  const { phase = "waiting", rows, bytes, lock, lastError } = run.progress ?? {};
  const phases = Object.keys(phaseLabels);
  const seconds = (now.getTime() - (run.startedAt ?? run.createdAt).getTime()) / 1000;
  const progressDetails = [
    rows && formatCount(rows, "row"),
    bytes && `${formatNumber(bytes / 2 ** 20)} MB`,
    seconds >= 1 && formatDuration(seconds),
  ];
  return (
    <section class="card">
      <div id="progress" data-live>
        <p>
          <strong>{phaseLabels[phase]}</strong> <span class="faint">{progressDetails.filter(Boolean).join(" · ")}</span>
        </p>
        <progress aria-label="Steps done" max={phases.length} value={phases.indexOf(phase)} />
        {lock && <p>Waiting for the {lock}.</p>}
        {lastError && <p class="faint">An earlier attempt broke off: {lastError.message}</p>}
      </div>
      {canCancel && (
        <form method="post" action={`${pages.run(run.id)}/cancel`}>
          <button type="submit">Cancel the run</button>
        </form>
      )}
    </section>
  );
}
