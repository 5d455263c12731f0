import { expect, test } from "vitest";
import { Semaphore } from "../../../src/lib/semaphore.ts";

test("an abort removes a waiter, and does not release a permit that was granted", async () => {
  const semaphore = new Semaphore(1);
  const controller = new AbortController();
  await semaphore.acquire(controller.signal);
  const cancelled = semaphore.acquire(controller.signal);
  const order = [];
  const waiters = [1, 2].map((number) => semaphore.runExclusive(async () => order.push(number)));
  controller.abort(new Error("cancelled"));
  await expect(cancelled).rejects.toThrow("cancelled");
  expect(order).toEqual([]);
  semaphore.release();
  await Promise.all(waiters);
  expect(order).toEqual([1, 2]);
  expect(semaphore.isLocked).toBe(false);
});

test("a waiter beyond the limit is rejected", async () => {
  const semaphore = new Semaphore(1, 1);
  await semaphore.acquire();
  void semaphore.acquire();
  await expect(semaphore.acquire()).rejects.toMatchObject({ code: "unavailable" });
});
