import { clearLine, cursorTo } from "node:readline";
import { formatCount, formatNumber } from "../lib/format.ts";

export interface Progress {
  phase: string;
  rows?: number | undefined;
  bytes?: number | undefined;
  lock?: string | undefined;
  /** Work with a known number of steps is drawn as a bar. */
  steps?: { completed: number; total: number };
}

const REDRAW_MS = 250;
const LOG_MS = 2000;
const BAR_WIDTH = 20;

function formatBar({ completed, total }: NonNullable<Progress["steps"]>): string {
  return `[${"#".repeat(Math.floor((BAR_WIDTH * completed) / total)).padEnd(BAR_WIDTH, "-")}] ${completed}/${total} `;
}

/** Shows progress on standard error: as one redrawn line on a terminal, otherwise as a log if `isRequested`. */
export async function withProgress<Result>(
  isRequested: boolean | undefined,
  work: (onProgress: (progress: Progress) => void) => Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  const start = performance.now();
  let latest: Progress = { phase: "starting" };
  const erase = () => stderr.isTTY && cursorTo(stderr, 0) && clearLine(stderr, 0);
  const draw = () => {
    const { phase, rows, bytes, lock, steps } = latest;
    const seconds = `${Math.floor((performance.now() - start) / 1000)} s`;
    const parts = [
      lock ? `waiting for the ${lock}` : phase,
      rows && formatCount(rows, "row"),
      bytes && `${formatNumber(Math.ceil(bytes / 1e6))} MB`,
      seconds,
    ];
    erase();
    const line = (steps ? formatBar(steps) : "") + parts.filter(Boolean).join(", ");
    // A line that wraps could not be erased.
    stderr.write(stderr.isTTY ? `${line.slice(0, (stderr.columns || Infinity) - 2)} ` : `${line}\n`);
  };
  const timer = stderr.isTTY || isRequested ? setInterval(draw, stderr.isTTY ? REDRAW_MS : LOG_MS) : undefined;
  try {
    return await work((progress) => {
      const isNewPhase = progress.phase !== latest.phase;
      latest = progress;
      if (isNewPhase && isRequested) draw();
    });
  } finally {
    clearInterval(timer);
    erase();
  }
}
