// The maintenance tasks that each process runs at fixed intervals.

import { applyRetention } from "../services/anomalies/retention.ts";
import { endSnoozes } from "../services/anomalies/transaction.ts";
import { purgeOutbox } from "../services/notify/deliveries.ts";
import { queueDueDigests } from "../services/notify/digests.ts";
import { reportUnrouted } from "../services/notify/unrouted.ts";
import { refreshUserGroups } from "../services/notify/user-groups.ts";
import { discardExpiredOutputs } from "../services/output/retention.ts";
import { runDueSchedules, watchSchedules } from "../services/schedules/fire.ts";
import { eraseMarkedColumns } from "../services/sensitivity/erase.ts";
import { discardExpiredUploads } from "../services/uploads/uploads.ts";
import type { PeriodicTask } from "./scheduler.ts";

const DAY_SECONDS = 86_400;

const jobRecoveryTask: PeriodicTask = {
  name: "recover jobs",
  intervalSeconds: 2,
  run: ({ queue }) => queue.recoverJobs(),
};
const outputExpiryTask: PeriodicTask = {
  name: "discard expired output",
  intervalSeconds: 60,
  run: discardExpiredOutputs,
};
const uploadExpiryTask: PeriodicTask = {
  name: "discard expired uploads",
  intervalSeconds: 60,
  run: discardExpiredUploads,
};
const cacheTrimTask: PeriodicTask = {
  name: "trim the scan cache",
  intervalSeconds: 60,
  run: ({ engine }) => engine.trimCache(),
};
const userGroupRefreshTask: PeriodicTask = {
  name: "refresh Slack user groups",
  intervalSeconds: 15,
  run: refreshUserGroups,
};

/** An API-only process watches schedules, so that the loss of every worker is reported. */
export const apiTasks: PeriodicTask[] = [
  jobRecoveryTask,
  outputExpiryTask,
  uploadExpiryTask,
  cacheTrimTask,
  userGroupRefreshTask,
  { name: "watch schedules", intervalSeconds: 60, run: watchSchedules },
];

export const workerTasks: PeriodicTask[] = [
  jobRecoveryTask,
  { name: "tend schedules", intervalSeconds: 2, run: runDueSchedules },
  { name: "end snoozes", intervalSeconds: 60, run: endSnoozes },
  outputExpiryTask,
  uploadExpiryTask,
  cacheTrimTask,
  { name: "apply retention", intervalSeconds: DAY_SECONDS, run: applyRetention },
  userGroupRefreshTask,
  { name: "erase sensitive columns", intervalSeconds: 60, run: eraseMarkedColumns },
  { name: "queue digests", intervalSeconds: 60, run: queueDueDigests },
  { name: "report unrouted anomalies", intervalSeconds: DAY_SECONDS, run: reportUnrouted },
  { name: "tidy the outbox", intervalSeconds: DAY_SECONDS, run: purgeOutbox },
];
