import type { Api } from "./route.ts";
import { registerAnomalyRoutes } from "./routes/anomalies.ts";
import { registerAnomalyMetricRoutes } from "./routes/anomaly-metrics.ts";
import { registerConnectionRoutes } from "./routes/connections.ts";
import { registerDatasetRoutes } from "./routes/datasets.ts";
import { registerDeliveryRoutes } from "./routes/deliveries.ts";
import { registerDictionaryRoutes } from "./routes/dictionary.ts";
import { registerDigestRoutes } from "./routes/digests.ts";
import { registerEventRoutes } from "./routes/events.ts";
import { registerHealthRoutes } from "./routes/health.ts";
import { registerImportRoutes } from "./routes/imports.ts";
import { registerJobRoutes } from "./routes/jobs.ts";
import { registerKeyRoutes } from "./routes/keys.ts";
import { registerLibraryRoutes } from "./routes/library.ts";
import { registerMetricRoutes } from "./routes/metrics.ts";
import { registerMonitorRoutes } from "./routes/monitors.ts";
import { registerOutputRoutes } from "./routes/output.ts";
import { registerOwnerRoutes } from "./routes/owners.ts";
import { registerPartitionRoutes } from "./routes/partitions.ts";
import { registerProfileRoutes } from "./routes/profiles.ts";
import { registerPublicationRoutes } from "./routes/publications.ts";
import { registerRecheckRoutes } from "./routes/recheck.ts";
import { registerRuleSnoozeRoutes } from "./routes/rule-snoozes.ts";
import { registerRunRoutes } from "./routes/runs.ts";
import { registerScheduleRoutes } from "./routes/schedules.ts";
import { registerSlackRoutes } from "./routes/slack.ts";
import { registerTriageRoutes } from "./routes/triage.ts";
import { registerTrialRoutes } from "./routes/trials.ts";
import { registerUploadRoutes } from "./routes/uploads.ts";
import { registerWebhookRoutes } from "./routes/webhooks.ts";

export const routeRegistrars: ((api: Api) => void)[] = [
  // In the order of the reference page.
  registerRunRoutes,
  registerUploadRoutes,
  registerOutputRoutes,
  registerJobRoutes,
  registerScheduleRoutes,
  registerLibraryRoutes,
  registerPublicationRoutes,
  registerTrialRoutes,
  registerDictionaryRoutes,
  registerProfileRoutes,
  registerConnectionRoutes,
  registerImportRoutes,
  registerAnomalyRoutes,
  registerEventRoutes,
  registerTriageRoutes,
  registerRecheckRoutes,
  registerRuleSnoozeRoutes,
  registerPartitionRoutes,
  registerMonitorRoutes,
  registerAnomalyMetricRoutes,
  registerDatasetRoutes,
  registerOwnerRoutes,
  registerDigestRoutes,
  registerDeliveryRoutes,
  registerWebhookRoutes,
  registerSlackRoutes,
  registerKeyRoutes,
  registerHealthRoutes,
  registerMetricRoutes,
];
