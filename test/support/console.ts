import { afterAll } from "vitest";
import { startMail } from "./notify/mail.ts";
import { createFakeClock, useService } from "./service.ts";

export async function useServiceWithMail(env: Record<string, string>) {
  const [mail, clock] = [await startMail(), createFakeClock()];
  afterAll(() => mail.close());
  const service = useService({ clock, env: { SMTP_URL: mail.url, ...env } });

  /** Sends the owner's digest, and returns its first console link. */
  async function getMailedLink(owner: string): Promise<string> {
    await service.post(`/v1/owners/${owner}/digest`);
    await service.context.outbox.drain();
    return mail
      .to(`${owner}@example.org`)
      .at(-1)
      .text.match(/http\S+\/console\/link\?[^\s>)]+/)[0];
  }

  return { service, clock, getMailedLink };
}

/** Returns every stored anomaly and event row. */
export const readStoredAnomalies = ({ context }) =>
  Promise.all(["anomalies", "anomaly_events"].map((table) => context.store.raw(`select * from ${table} order by id`)));

export const ORDERS = `
title: Orders
owner: sales
key: [id]
coverage: full
columns:
  id: { unique: true }
  amount: { type: integer, max: 100, description: In whole euros }
  code: { template: "AB-%3i" }
  card: { sensitive: true, pattern: '\\d{4}' }
rules:
  - { id: has-city, assert: city IS NOT NULL, owner_by: office, severity: warning, message: "{id} has no city." }
`;

export const buildOrdersCsv = (...rows: string[]) => `id,amount,code,card,city,office\n${rows.join("\n")}\n`;

export async function addOwners(service): Promise<void> {
  await service.put("/v1/owners/sales", { name: "Sales" });
  for (const name of ["North", "South"]) {
    const id = name.toLowerCase();
    await service.put(`/v1/owners/${id}`, { name, parent: "sales", email: [`${id}@example.org`] });
  }
}
