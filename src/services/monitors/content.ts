// The encrypted content of a stored series.
import { zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { decrypt, encrypt } from "../../lib/encryption.ts";
import type { MetricSeries, MonitorSettings } from "../../model/monitor.ts";
import { keyedHash } from "../secret.ts";

export interface SeriesContent extends MetricSeries {
  /** The `event_time` and period that its observations have. Under others, its history does not apply. */
  eventTime: { column: string; period: MonitorSettings["period"] } | null;
}

const getKey = (secret: string): Buffer => Buffer.from(keyedHash(secret, "monitor series", ""), "hex");

export const packSeries = (secret: string, content: SeriesContent): Uint8Array =>
  encrypt(getKey(secret), zstdCompressSync(JSON.stringify(content)));

export const unpackSeries = (secret: string, bytes: Uint8Array): SeriesContent =>
  JSON.parse(zstdDecompressSync(decrypt(getKey(secret), bytes)).toString());
