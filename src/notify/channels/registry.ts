import type { z } from "zod";
import type { Config } from "../../model/config.ts";
import type { Channel } from "./channel.ts";
import { mailChannel } from "./mail/channel.ts";
import { slackChannel } from "./slack/channel.ts";

/** A preview defaults to the first of these that reaches the owner. */
const registry = [slackChannel, mailChannel] as const;

export const channels: readonly Channel[] = registry;
export const defaultChannel: Channel = registry[0];
export const channelNames = channels.map(({ name }) => name);

type Intersection<Union> = (Union extends unknown ? (value: Union) => void : never) extends (value: infer All) => void
  ? All
  : never;

/** The fields that all channels add to an owner. */
export const channelSettingsShape: Intersection<(typeof registry)[number]["settingsSchema"]["shape"]> = Object.assign(
  {},
  ...channels.map(({ settingsSchema }) => settingsSchema.shape),
);

export type ChannelSettings = z.output<z.ZodObject<typeof channelSettingsShape>>;

export const getDigestKind = ({ name }: Channel): string => `${name}_digest`;

const listKinds = (channel: Channel): string[] => [getDigestKind(channel), ...Object.keys(channel.followUps ?? {})];

export const deliveryKinds = [...channels.flatMap(listKinds), "webhook"];

export function findChannelByKind(kind: string): Channel | undefined {
  return channels.find((channel) => listKinds(channel).includes(kind));
}

export function listConfiguredChannels(config: Config): Channel[] {
  return channels.filter((channel) => channel.isConfigured(config));
}

/** The delivery kinds that a process with this `config` can send. */
export function listEnabledKinds(config: Config): string[] {
  return [...listConfiguredChannels(config).flatMap(listKinds), "webhook"];
}

/** The channels for which the service is configured and the owner has an address. */
export function listOwnerChannels(config: Config, settings: ChannelSettings): Channel[] {
  return listConfiguredChannels(config).filter((channel) => channel.getAddress(settings));
}
