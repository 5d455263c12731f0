// Imports each example contract of the Open Data Contract Standard, and publishes the resulting rulesets.
// Usage: node scripts/check-odcs.mjs DIR (after a build)
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { spawnService } from "../bench/support/service.mjs";

const [directory] = process.argv.slice(2);
if (!directory) throw new Error("Pass the directory that contains the *.odcs.yaml files.");
const files = readdirSync(directory, { recursive: true }).filter((name) => name.endsWith(".odcs.yaml"));
const service = await spawnService({ ASSAY_EXAMPLES: "true" });

async function importContract(file) {
  const contract = readFileSync(join(directory, file), "utf8");
  const { rulesets, untranslated } = await service.call("POST", "/v1/imports", contract);
  const { schema = [] } = parse(contract);
  if (rulesets.length !== schema.length) throw new Error(`${schema.length} tables gave ${rulesets.length} rulesets`);
  for (const [index, { id, text }] of rulesets.entries()) {
    await service.call("PUT", `/v1/rulesets/${id}`, text);
    const { columns = {} } = parse(text);
    const missingProperty = schema[index].properties?.find(({ name }) => !(name in columns));
    if (missingProperty) throw new Error(`${id} lacks the column ${missingProperty.name}`);
  }
  console.log(`${file}: ${rulesets.length} rulesets published, ${untranslated.length} parts not translated`);
  for (const { at, reason } of untranslated) console.log(`  ${at}: ${reason}`);
}

try {
  let failureCount = 0;
  for (const file of files.sort()) {
    await importContract(file).catch((error) => {
      failureCount += 1;
      console.log(`FAILED ${file}: ${error.message}`);
    });
  }
  console.log(`${files.length - failureCount} of ${files.length} contracts import`);
  process.exitCode = files.length > 0 && failureCount === 0 ? 0 : 1;
} finally {
  await service.stop();
}
