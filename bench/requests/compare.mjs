// Compares Assay with Hono and Ajv on requests of 100 JSON rows from 16 clients. Fails if they report different rows.
import { deepStrictEqual } from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { generateOrders, HEADER } from "../orders/generate.mjs";
import { publishOrders } from "../orders/publish.mjs";

const [CLIENTS, ROWS, BODIES] = [16, 100, 2000];
const agent = new Agent({ keepAlive: true });
const names = HEADER.split(",");
const toJsonValue = (cell) => (/^-?\d+\.\d+$/.test(cell) ? Number(cell) : cell);
const bodies = Array.from({ length: BODIES }, (_, bodyIndex) => {
  const rows = [...generateOrders({ rows: ROWS, firstRow: 1 + bodyIndex * ROWS })].map((cells) =>
    Object.fromEntries(cells.map((cell, index) => [names[index], toJsonValue(cell)])),
  );
  return Buffer.from(JSON.stringify({ ruleset: "orders", rows }));
});

async function post(url, body) {
  const headers = { authorization: "Bearer bench-key", "content-type": "application/json" };
  const [response] = await once(request(url, { method: "POST", agent, headers }).end(body), "response");
  const responseText = await text(response);
  if (response.statusCode !== 200) throw new Error(`${url} responded ${response.statusCode}: ${responseText}`);
  return responseText;
}

export async function measureLoad(url, seconds) {
  const times = [];
  const start = performance.now();
  let sentCount = 0;
  const runClient = async () => {
    for (let sentAt = start; sentAt < start + seconds * 1000; sentAt = performance.now()) {
      await post(url, bodies[sentCount++ % BODIES]);
      times.push(performance.now() - sentAt);
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, runClient));
  const p99 = times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)];
  return { rate: (1000 * times.length) / (performance.now() - start), p99 };
}

async function measureAfterWarmUp(url, seconds) {
  await measureLoad(url, seconds / 2);
  return measureLoad(url, seconds);
}

async function expectSameRows(assayUrl, peerUrl) {
  const sortUnique = (rows) => [...new Set(rows)].sort((a, b) => a - b);
  await Promise.all(
    bodies.slice(0, 100).map(async (body) => {
      const [{ anomalies }, { errors }] = [
        JSON.parse(await post(assayUrl, body)),
        JSON.parse(await post(peerUrl, body)),
      ];
      deepStrictEqual(
        sortUnique(anomalies.items.flatMap(({ rows }) => rows)),
        sortUnique(errors.map(({ row }) => row)),
      );
    }),
  );
}

/** Yields the load that Assay and the peer sustain: first on dry runs, then on stored runs. */
export async function* compareRequests(service, databaseUrl, seconds) {
  const peer = spawn(process.execPath, [fileURLToPath(new URL("../peers/hono-ajv.mjs", import.meta.url))], {
    env: { DATABASE_URL: databaseUrl },
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const peerUrl = String(await once(peer.stdout, "data")).trim();
    await publishOrders(service);
    for (const [title, assayEndpoint, peerEndpoint] of [
      ["100 JSON rows a request, dryRun", `${service.url}/v1/runs?dryRun`, `${peerUrl}/dry`],
      ["The same, stored on PostgreSQL", `${service.url}/v1/runs`, `${peerUrl}/stored`],
    ]) {
      await expectSameRows(assayEndpoint, peerEndpoint);
      const assayLoad = await measureAfterWarmUp(assayEndpoint, seconds);
      yield { title, assayLoad, peerLoad: await measureAfterWarmUp(peerEndpoint, seconds) };
    }
  } finally {
    peer.kill();
  }
}
