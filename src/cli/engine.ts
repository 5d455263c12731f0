import { readConfig } from "../config.ts";
import { createEngine } from "../engine/engine.ts";
import type { Engine, EngineSettings } from "../engine/job.ts";
import type { Config } from "../model/config.ts";
import { type Session, withSession } from "./session.ts";

export interface EngineSession extends Session, Pick<Config, "connections"> {
  engine: Engine;
  settings: EngineSettings;
}

/** Only these variables are read, because the caller's PORT and DATABASE_URL may belong to another program. */
const ENGINE_VARIABLE_PATTERN = /^ASSAY_(RUN|CONNECTION)_/;

export function withEngine<Result>(work: (session: EngineSession) => Promise<Result>): Promise<Result> {
  const config = readConfig(
    Object.fromEntries(Object.entries(process.env).filter(([name]) => ENGINE_VARIABLE_PATTERN.test(name))),
  );
  return withSession(async (session) => {
    const settings = {
      scratchDirectory: session.temporaryDirectory,
      timeLimitSeconds: config.ASSAY_RUN_SECONDS,
      memoryLimitMegabytes: config.ASSAY_RUN_MEMORY_MB,
      maxLargeRuns: 1,
    };
    const engine = createEngine(settings);
    return work({ ...session, engine, settings, connections: config.connections }).finally(() => engine.close());
  });
}
