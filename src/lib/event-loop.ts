import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;

/** Returns a function that yields to the event loop once per `SLICE_MS`. Await it between the steps of long work. */
export function createEventLoopYielder(): () => Promise<void> {
  let sliceStart = performance.now();
  return async () => {
    if (performance.now() - sliceStart < SLICE_MS) return;
    await setImmediate();
    sliceStart = performance.now();
  };
}
