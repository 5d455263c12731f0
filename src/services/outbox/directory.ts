// Loads the registered owners, each with whether a notification can reach it.

import type { Occasion } from "../../model/digest.ts";
import type { Channel } from "../../notify/channels/channel.ts";
import { getDigestKind, listConfiguredChannels, listOwnerChannels } from "../../notify/channels/registry.ts";
import type { OwnerSettings } from "../../notify/owner-settings.ts";
import type { Contact, OwnerDirectory } from "../../notify/policy/recipients.ts";
import type { Db } from "../../store/db.ts";
import type { NewDelivery } from "../../store/notify/deliveries.ts";
import { selectOwnerRows } from "../../store/notify/owners.ts";
import { selectChannelFailures } from "../../store/notify/routing.ts";
import type { Context } from "../context.ts";
import { getCached } from "../query-cache.ts";

export async function loadDirectory(
  { config, store }: Context,
  db: Db = store,
  enabledChannels: readonly Channel[] = listConfiguredChannels(config),
): Promise<OwnerDirectory> {
  const [rows, failures] = await Promise.all([selectOwnerRows(db), selectChannelFailures(db)]);
  const failedAddresses = new Map(failures.map(({ owner, medium, address }) => [`${owner} ${medium}`, address]));
  const contacts = rows.map(({ id, parent, settings }): Contact => {
    const addressed = enabledChannels.filter((channel) => channel.getAddress(settings));
    const hasFailed = (channel: Channel) =>
      failedAddresses.get(`${id} ${channel.name}`) === channel.getAddress(settings);
    const status = addressed.length === 0 ? "no_address" : addressed.every(hasFailed) ? "undeliverable" : "reachable";
    return { id, parent, status, timing: settings };
  });
  const defaultOwner = config.ASSAY_DEFAULT_OWNER;
  return { contacts: new Map(contacts.map((contact) => [contact.id, contact])), defaultOwner };
}

/**
 * Cached, because every run reads it. Call it only with a transaction: on the embedded store, a shared load outside
 * one would wait for the transaction that awaits it.
 */
export function getCachedDirectory(context: Context, tx: Db): Promise<OwnerDirectory> {
  return getCached(context, "owner directory", () => loadDirectory(context, tx));
}

export function buildDigestDeliveries(
  { config }: Context,
  owner: OwnerSettings & { id: string },
  occasion: Occasion,
): NewDelivery[] {
  return listOwnerChannels(config, owner).map((channel) => ({
    kind: getDigestKind(channel),
    target: owner.id,
    occasion,
  }));
}
