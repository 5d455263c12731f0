// Fails when a module under src/ imports one that the allow-list does not permit, or when imports form a cycle.
// Type-only and dynamic imports count, because a reader has to follow them too.
import { globSync, readFileSync } from "node:fs";
import { posix } from "node:path";

const SHARED = ["lib", "model"];
const LOGIC = [...SHARED, "sql", "rules", "anomalies", "importers", "schedules", "monitors"];
const DATA_ACCESS = [...LOGIC, "formats", "connectors"];
const FEATURES = [...DATA_ACCESS, "engine", "profile", "output", "notify"];
const CALLER = [...FEATURES, "services", "http"];

/** For each entry of src/, the other entries that it may import. */
const ALLOWED_IMPORTS = {
  lib: [],
  model: ["lib"],
  sql: SHARED,
  rules: [...SHARED, "sql"],
  anomalies: [...SHARED, "rules", "monitors"],
  importers: [...SHARED, "sql", "rules"],
  schedules: SHARED,
  monitors: SHARED,
  formats: [...SHARED, "sql"],
  connectors: [...SHARED, "sql", "formats"],
  engine: DATA_ACCESS,
  profile: [...DATA_ACCESS, "engine"],
  output: [...DATA_ACCESS, "engine"],
  notify: [...SHARED, "rules", "anomalies", "formats"],
  store: SHARED,
  queue: [...SHARED, "store"],
  services: [...FEATURES, "store", "queue"],
  http: [...FEATURES, "services"],
  api: CALLER,
  console: CALLER,
  slack: CALLER,
  worker: [...SHARED, "queue", "services"],
  client: SHARED,
  // The entry point of the engine's child processes, which also run profiles.
  "subprocess.ts": [...DATA_ACCESS, "engine", "profile"],
  "config.ts": [...SHARED, "connectors"],
  "app.ts": [...CALLER, "store", "queue", "api", "console", "slack", "worker"],
  "serve.ts": [...SHARED, "services", "app.ts"],
  "main.ts": [...SHARED, "config.ts", "serve.ts"],
  // The `serve` and `backup` subcommands start the service and open its store.
  cli: [...CALLER, "client", "config.ts", "serve.ts"],
};

const IMPORT_PATTERN = /(?:\bfrom |^import |\bimport\()"(\.[^"]+)"/gm;

function listImports() {
  return globSync("**/*.{ts,tsx}", { cwd: "src" }).flatMap((path) => {
    const importer = path.replaceAll("\\", "/");
    const specifiers = readFileSync(`src/${path}`, "utf8").matchAll(IMPORT_PATTERN);
    return Array.from(specifiers, ([, specifier]) => [importer, posix.join(posix.dirname(importer), specifier)]);
  });
}

function findForbiddenImports(imports) {
  return imports.filter(([importer, imported]) => {
    const [from, to] = [importer, imported].map((path) => path.split("/")[0]);
    return from !== to && !ALLOWED_IMPORTS[from]?.includes(to);
  });
}

/** Returns one cycle for each back edge of a depth-first search. */
function findCycles(edges) {
  const outgoingEdges = Map.groupBy(edges, ([from]) => from);
  const visited = new Set();
  const cycles = new Set();
  function visit(node, stack) {
    if (stack.includes(node)) cycles.add([...stack.slice(stack.indexOf(node)), node].join(" -> "));
    if (visited.has(node)) return;
    visited.add(node);
    for (const [, to] of outgoingEdges.get(node) ?? []) visit(to, [...stack, node]);
  }
  for (const node of outgoingEdges.keys()) visit(node, []);
  return [...cycles];
}

/** Maps an import to the two sibling directories that it connects, if it connects any. */
function getDirectoryEdges([importer, imported]) {
  const [from, to] = [importer, imported].map((path) => path.split("/").slice(0, -1));
  const depth = from.findIndex((name, index) => name !== to[index]);
  return depth >= 0 && depth < to.length ? [[from, to].map((names) => `${names.slice(0, depth + 1).join("/")}/`)] : [];
}

const imports = listImports();
const errors = [
  ...findForbiddenImports(imports).map(([importer, imported]) => `${importer} may not import ${imported}`),
  ...findCycles(imports).map((cycle) => `File cycle: ${cycle}`),
  ...findCycles(imports.flatMap(getDirectoryEdges)).map((cycle) => `Directory cycle: ${cycle}`),
];
for (const error of errors) console.error(error);
console.log(`Checked ${imports.length} imports: ${errors.length} errors.`);
process.exitCode = errors.length > 0 ? 1 : 0;
