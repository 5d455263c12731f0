// Decides whether a recipient is notified of an anomaly, and for which reason.

import { addUtcDays, DAY_MS } from "../../model/anomaly-filter.ts";
import type { NotificationFacts, Occasion, Reason, RecipientRole } from "../../model/digest.ts";
import { isNotifiedResolution } from "../../model/resolution-labels.ts";
import { type Cadence, getCadenceAfterSnooze, isDue } from "./cadence.ts";

const HOUR_MS = 3_600_000;

export interface Audience {
  part: RecipientRole;
  cadence: Cadence;
  /** No run can resolve the anomaly, so reminders would never stop. */
  tellOnce: boolean;
  /** How long an anomaly must be untouched before it is escalated to a parent. */
  escalationDelayDays: number;
  /** How long an acknowledgement holds off reminders. For a parent, it is that of the anomaly's owner. */
  reminderDelayDays: number;
}

export function decideNotification(
  facts: NotificationFacts,
  audience: Audience,
  occasion: Occasion,
  now: Date,
): Reason | undefined {
  const { status, wasTold, stir } = facts;
  const hasSnoozeEnded = status === "open" && stir === "snooze_ended" && audience.part !== "parent";
  if (hasSnoozeEnded && isDue(getCadenceAfterSnooze(audience.cadence), occasion)) return "woken";
  if (!isDue(audience.cadence, occasion)) return undefined;
  if (status === "resolved") return wasTold && isNotifiedResolution(facts.resolution) ? facts.resolution : undefined;
  if (status !== "open" && status !== "acknowledged") return undefined;
  const quietDays = status === "acknowledged" ? audience.reminderDelayDays : 0;
  const canRemind = occasion !== "run" && !audience.tellOnce;
  if (audience.part === "parent") {
    const isOverdue = addUtcDays(facts.touchedAt, quietDays + audience.escalationDelayDays) <= now;
    return canRemind && isOverdue && (!wasTold || facts.touchedSinceTold) ? "escalated" : undefined;
  }
  if (status === "acknowledged") {
    // Daily digests drift by seconds, so an hour's tolerance keeps each reminder from slipping by a day.
    const quietSinceMs = Math.max(facts.touchedAt.getTime(), (facts.notifiedAt?.getTime() ?? 0) - HOUR_MS);
    return canRemind && quietSinceMs + quietDays * DAY_MS <= now.getTime() ? "unfixed" : undefined;
  }
  if (stir === "reopened" || stir === "changed") return "back";
  if (stir || !wasTold) return "new";
  return canRemind ? "open" : undefined;
}
