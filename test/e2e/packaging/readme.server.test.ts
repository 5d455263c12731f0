// Follows README.md on a fresh clone. It needs the npm registry.
//
// Each `sh` block is run. A `text` block after one is what it prints, in which a line `…` stands for any lines.
// Any other block whose first line is `# NAME.yaml` is saved under that name. `ASSAY_URL` and `ASSAY_KEY` are set.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../../src/lib/paths.ts";
import { createFreshClone, runShell, startServerCommand } from "../../support/packaging.ts";

const readme = await readFile(packagePath("README.md"), "utf8");
const blocks = [...readme.matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, text]) => ({ language, text }));

/** These commands run this test, so it skips them. */
const TEST_COMMANDS = ["npm test", ".ci/run"];

test("every command in the README's prose is also in a code block", () => {
  const prose = readme.replace(/^```.*?^```$/gms, "");
  const commands = [...prose.matchAll(/`((?:npm|npx|node|curl|docker|\.ci\/)[ \w][^`]+)`/g)].map(
    ([, command]) => command,
  );
  const scripts = blocks.filter(({ language }) => language === "sh").map(({ text }) => text);
  expect(
    commands.filter((command) => ![...TEST_COMMANDS, ...scripts].some((script) => script.includes(command))),
  ).toEqual([]);
});

test("every command in the README works, and prints what is shown", { timeout: 600_000 }, async () => {
  const { checkout, remove } = await createFreshClone();
  onTestFinished(remove, 60_000);
  const env = {};

  for (const [index, { language, text }] of blocks.entries()) {
    const [, fileName] = /^# ([\w-]+\.\w+)\n/.exec(text) ?? [];
    if (language !== "sh") {
      if (fileName) await writeFile(join(checkout, fileName), text);
      continue;
    }
    const lines = text.split("\n").filter((line) => !TEST_COMMANDS.includes(line.replace(/ +#.*/, "")));
    const script = lines.join("\n").replaceAll("http://127.0.0.1:3000", "$ASSAY_URL");
    if (/^npm start\b/m.test(script)) {
      const service = await startServerCommand(script, checkout, env);
      onTestFinished(service.stop);
      Object.assign(env, service.env);
      expect((await runShell(service.banner.match(/curl .*/)[0], checkout)).stdout).toContain('"verdict": "fail"');
      continue;
    }
    const expectedOutput = blocks[index + 1]?.language === "text" ? blocks[index + 1].text : "";
    const { code, stdout, stderr } = await runShell(script, checkout, env);
    expect(code, `${script}${stderr}`).toBe(/^FAIL /m.test(expectedOutput) ? 1 : 0);
    for (const piece of expectedOutput.split(/^…\n/m)) expect(stdout).toContain(piece);
  }
});
