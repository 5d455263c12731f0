import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe } from "vitest";
import { clock, service } from "../../support/anomalies/resolution-support.ts";
import { useService } from "../../support/service.ts";

const directory = mkdtempDisposableSync(join(tmpdir(), "assay-resolution-"));
const env = { ASSAY_CONNECTION_DROP: `${pathToFileURL(directory.path).href}?writable=true`, ASSAY_RETAIN_DAYS: "2" };
const startedService = useService({ clock, env });
beforeAll(() => Object.assign(service, startedService));
afterAll(() => directory.remove());

describe("reasons", () => import("./reasons.ts"));
describe("suspect runs", () => import("./suspect-runs.ts"));
describe("model", () => import("./resolution-model.ts"));
