import { readFileSync } from "node:fs";
import { COUNTRIES } from "./generate.mjs";

export async function publishOrders(service) {
  await service.call("PUT", "/v1/lookups/countries", ["code", ...COUNTRIES].join("\n"), { "content-type": "text/csv" });
  await service.call("PUT", "/v1/rulesets/orders", readFileSync(new URL("ruleset.yaml", import.meta.url)));
}
