/** Like `Promise.all`, but rejects only after every promise settles, so the caller can close shared resources. */
export async function waitForAll(promises: Promise<void>[]): Promise<void> {
  await Promise.allSettled(promises);
  await Promise.all(promises);
}
