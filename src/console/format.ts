// Formats counts, durations and statuses for display.
import { formatCount } from "../lib/format.ts";
import type { Status } from "../model/anomaly.ts";

export const formatAnomalyCount = (count: number) => formatCount(count, "anomaly", "anomalies");

export const sumCountFields = (counts: { count: number }[]) => counts.reduce((total, { count }) => total + count, 0);

export const capitalize = (text: string) => text.charAt(0).toUpperCase() + text.slice(1).replaceAll("_", " ");

export function formatDuration(seconds: number): string {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 90) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  if (seconds < 90 * 60) return formatCount(Math.round(seconds / 60), "minute");
  if (seconds < 48 * 3600) return formatCount(Math.round(seconds / 3600), "hour");
  return formatCount(Math.round(seconds / 86_400), "day");
}

export const statusDescriptions: Record<Status, string> = {
  open: "Waiting for someone to look",
  acknowledged: "Someone is on it",
  snoozed: "Set aside until a date",
  accepted: "The value is right after all",
  resolved: "No longer found",
};
