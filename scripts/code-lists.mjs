// Writes the named formats that are lists of codes. Run it after updating iso-3166 or cldr-core.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { iso31661, iso31662 } from "iso-3166";

const { region } = createRequire(import.meta.url)("cldr-core/supplemental/currencyData.json").supplemental.currencyData;

const listRegionCodes = (country) =>
  iso31662.filter(({ parent }) => parent === country).map(({ code }) => code.slice(3));
const currencies = Object.values(region)
  .flat()
  .flatMap(Object.entries)
  // CLDR adds the offshore yuan, which has no ISO code.
  .flatMap(([code, { _to: withdrawn }]) => (withdrawn || code === "CNH" ? [] : code));

function formatCodeList(source, description, codes) {
  const lines = [...new Set(codes)]
    .sort()
    .join(", ")
    .match(/\S.{0,98}(?:,|$)/g);
  const head = `# Written by scripts/code-lists.mjs from the package ${source}.\ndescription: ${description}`;
  return `${head}\nvalues: [\n  ${lines.join("\n  ")}\n  ]\n`;
}

const listCountryCodes = (codeField) => iso31661.map((country) => country[codeField]);

export const codeLists = {
  country: formatCodeList("iso-3166", "a two-letter ISO country code", listCountryCodes("alpha2")),
  "country-alpha-3": formatCodeList("iso-3166", "a three-letter ISO country code", listCountryCodes("alpha3")),
  "us-state": formatCodeList("iso-3166", "the code of a US state, district or territory", listRegionCodes("US")),
  "ca-province": formatCodeList("iso-3166", "the code of a Canadian province or territory", listRegionCodes("CA")),
  currency: formatCodeList("cldr-core", "the ISO code of a currency in use", currencies),
};

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [id, text] of Object.entries(codeLists))
    writeFileSync(new URL(`../rules/formats/${id}.yaml`, import.meta.url), text);
}
