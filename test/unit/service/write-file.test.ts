import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { expect, test } from "vitest";
import { replaceFile, writeFileStream } from "../../../src/lib/write-file.ts";
import { testDirectory } from "../../support/temporary-directory.ts";

async function* generateFailingContent() {
  yield "half";
  throw new Error("broke off");
}

test("a file is replaced atomically", async () => {
  const path = join(testDirectory, "kept.txt");
  writeFileSync(path, "old");
  await expect(replaceFile(path, (file) => pipeline(generateFailingContent, file))).rejects.toThrow("broke off");
  expect([readdirSync(testDirectory), readFileSync(path, "utf8")]).toEqual([["kept.txt"], "old"]);
  await replaceFile(path, (file) => pipeline(["new"], file));
  expect([readdirSync(testDirectory), readFileSync(path, "utf8")]).toEqual([["kept.txt"], "new"]);
});

test("an immediate source error is thrown only after the file is closed, so that it can be removed", async () => {
  let stream = { closed: false };
  const write = writeFileStream(join(testDirectory, "cut.txt"), (file) => {
    stream = file;
    return pipeline(generateFailingContent, file);
  });
  await expect(write).rejects.toThrow("broke off");
  expect(stream.closed).toBe(true);
});

test("an error opening the file is thrown to the caller", async () => {
  const write = writeFileStream(join(testDirectory, "absent/a.txt"), (file) => pipeline(["text"], file));
  await expect(write).rejects.toMatchObject({ code: "ENOENT" });
});
