// Generated from openapi/openapi.json by: npm run openapi

/** OneOf type helpers */
type Without<T, U> = { [P in Exclude<keyof T, keyof U>]?: never };
type XOR<T, U> = (T | U) extends object ? (Without<T, U> & U) | (Without<U, T> & T) : T | U;
type OneOf<T extends any[]> = T extends [infer Only] ? Only : T extends [infer A, infer B, ...infer Rest] ? OneOf<[XOR<A, B>, ...Rest]> : never;

export interface paths {
  "/v1/rulesets/{id}/runs": {
    /**
     * Check a file
     * @description The body is the file itself, or multipart with a part `data` and one for each table. Give a parameter as `param.NAME=VALUE`, and rename a column with `mapping.THEIRS=OURS`.
     */
    post: operations["runFile"];
  };
  "/v1/runs": {
    /** List runs, newest first */
    get: operations["listRuns"];
    /**
     * Check rows, or a source
     * @description With neither, the ruleset's own source is read. Options may also be in the query. Give a parameter as `param.NAME=VALUE`, and rename a column with `mapping.THEIRS=OURS`.
     */
    post: operations["createRun"];
  };
  "/v1/runs/{id}": {
    /** Get a run */
    get: operations["getRun"];
  };
  "/v1/runs/{id}/anomalies": {
    /** List a run's findings as they were when it finished */
    get: operations["listRunAnomalies"];
  };
  "/v1/uploads": {
    /**
     * Begin a dataset that is sent in parts
     * @description It takes the options of a run, in the body or the query. An upload expires after a day.
     */
    post: operations["createUpload"];
  };
  "/v1/uploads/{id}/parts/{n}": {
    /**
     * Store or replace a part
     * @description Each part is a whole file in any format, with its own header. Parts are numbered from 1.
     */
    put: operations["putUploadPart"];
  };
  "/v1/uploads/{id}/runs": {
    /**
     * Check the parts as one dataset
     * @description A repeated request returns the same run. After a failed run, parts can be replaced and run again.
     */
    post: operations["runUpload"];
  };
  "/v1/uploads/{id}": {
    /** Get an upload and its parts */
    get: operations["getUpload"];
    /** Discard an upload */
    delete: operations["deleteUpload"];
  };
  "/v1/runs/{id}/output": {
    /**
     * Download a run's rows, flagged
     * @description Requires a run submitted with `output=true`, and the submitting key or the admin role.
     */
    get: operations["getRunOutput"];
    /** Delete the input that a run retained for its output */
    delete: operations["deleteRunOutput"];
  };
  "/v1/runs/{id}/cancel": {
    /**
     * Cancel a run
     * @description No anomaly changes. Cancelling a run that another key submitted requires the author role.
     */
    post: operations["cancelRun"];
  };
  "/v1/runs/{id}/events": {
    /** Stream a run's progress */
    get: operations["watchRun"];
  };
  "/v1/schedules/{id}": {
    /** Get a schedule */
    get: operations["getSchedule"];
    /** Create or replace a schedule */
    put: operations["putSchedule"];
    /** Delete a schedule */
    delete: operations["deleteSchedule"];
  };
  "/v1/schedules": {
    /** List schedules */
    get: operations["listSchedules"];
  };
  "/v1/schedules/{id}/runs": {
    /** Run a schedule now */
    post: operations["runSchedule"];
  };
  "/v1/rulesets/{id}": {
    /** Get a ruleset with its text */
    get: operations["getRuleset"];
    /**
     * Publish a new version of a ruleset
     * @description Text that equals the latest version creates no new version.
     */
    put: operations["publishRuleset"];
    /**
     * Remove a ruleset with all its versions
     * @description Returns 409, with `usedBy`, if the document is in use.
     */
    delete: operations["removeRuleset"];
  };
  "/v1/rulesets": {
    /** List rulesets by id */
    get: operations["listRulesets"];
  };
  "/v1/rulesets/{id}/versions": {
    /** List a ruleset's versions, newest first */
    get: operations["listRulesetVersions"];
  };
  "/v1/rulesets/{id}/versions/{version}/activate": {
    /** Activate a draft of a ruleset, or roll back */
    post: operations["activateRuleset"];
  };
  "/v1/rulesets/{id}/diff": {
    /** Compare two versions of a ruleset */
    get: operations["diffRuleset"];
  };
  "/v1/lookups/{id}": {
    /** Get a lookup with its text */
    get: operations["getLookup"];
    /**
     * Publish a new version of a lookup
     * @description Text that equals the latest version creates no new version.
     */
    put: operations["publishLookup"];
    /**
     * Remove a lookup with all its versions
     * @description Returns 409, with `usedBy`, if the document is in use.
     */
    delete: operations["removeLookup"];
  };
  "/v1/lookups": {
    /** List lookups by id */
    get: operations["listLookups"];
  };
  "/v1/lookups/{id}/versions": {
    /** List a lookup's versions, newest first */
    get: operations["listLookupVersions"];
  };
  "/v1/lookups/{id}/versions/{version}/activate": {
    /** Activate a draft of a lookup, or roll back */
    post: operations["activateLookup"];
  };
  "/v1/lookups/{id}/diff": {
    /** Compare two versions of a lookup */
    get: operations["diffLookup"];
  };
  "/v1/templates/{id}": {
    /** Get a template with its text */
    get: operations["getTemplate"];
    /**
     * Publish a new version of a template
     * @description Text that equals the latest version creates no new version.
     */
    put: operations["publishTemplate"];
    /**
     * Remove a template with all its versions
     * @description Returns 409, with `usedBy`, if the document is in use.
     */
    delete: operations["removeTemplate"];
  };
  "/v1/templates": {
    /** List templates by id */
    get: operations["listTemplates"];
  };
  "/v1/templates/{id}/versions": {
    /** List a template's versions, newest first */
    get: operations["listTemplateVersions"];
  };
  "/v1/templates/{id}/versions/{version}/activate": {
    /** Activate a draft of a template, or roll back */
    post: operations["activateTemplate"];
  };
  "/v1/templates/{id}/diff": {
    /** Compare two versions of a template */
    get: operations["diffTemplate"];
  };
  "/v1/publications": {
    /**
     * Publish rulesets, lookups, templates, owners and schedules in one transaction
     * @description If any entry is rejected, nothing changes, and the problem's `errors` has a `PublicationError` for each such entry. An owner requires the admin role, and must follow its parent.
     */
    post: operations["publishEntries"];
  };
  "/v1/rulesets/{id}/trials": {
    /**
     * Try a draft on a file
     * @description Checks the data under the active version and under `version`, by default the latest, and stores nothing. To try a draft of a dependency, add `lookup.ID=VERSION`, `template.ID=…` or `ruleset.ID=…`.
     */
    post: operations["tryOnFile"];
  };
  "/v1/trials": {
    /**
     * Try a draft on rows, or a source
     * @description Checks the data under the active version and under `version`, by default the latest, and stores nothing. To try a draft of a dependency, add `lookup.ID=VERSION`, `template.ID=…` or `ruleset.ID=…`.
     */
    post: operations["createTrial"];
  };
  "/v1/dictionary": {
    /** Search the columns of all active rulesets */
    get: operations["searchDictionary"];
  };
  "/v1/profiles": {
    /**
     * Profile a file or a source, and draft a ruleset
     * @description The body is the file itself, multipart with a part `data`, or JSON that names a `source`.
     */
    post: operations["createProfile"];
  };
  "/v1/connections/{id}/tables": {
    /**
     * List the tables and views of a database, with their declared keys
     * @description A key that is limited to rulesets needs the whole connection in its `sources`.
     */
    get: operations["listConnectionTables"];
  };
  "/v1/imports": {
    /** Translate a data contract, Table Schema, Great Expectations suite or dbt project into rulesets */
    post: operations["createImport"];
  };
  "/v1/incidents": {
    /**
     * List incidents, newest first
     * @description To list or triage an incident's anomalies, pass its id as the anomaly filter `incident`.
     */
    get: operations["listIncidents"];
  };
  "/v1/incidents/{id}": {
    /** Get an incident */
    get: operations["getIncident"];
  };
  "/v1/anomalies": {
    /**
     * List anomalies, ordered by firstSeenAt
     * @description All statuses are listed by default. A repeated filter matches any of its values.
     */
    get: operations["listAnomalies"];
  };
  "/v1/exports/anomalies": {
    /** Export all anomalies that match a filter */
    get: operations["exportAnomalies"];
  };
  "/v1/anomalies/{id}": {
    /** Get an anomaly with its events */
    get: operations["getAnomaly"];
  };
  "/v1/events": {
    /**
     * List the events of all anomalies, in commit order
     * @description The anomaly filters apply to the current state of each event's anomaly.
     */
    get: operations["listEvents"];
  };
  "/v1/exports/events": {
    /** Export all events that match a filter */
    get: operations["exportEvents"];
  };
  "/v1/anomalies/{id}/acknowledge": {
    /**
     * Acknowledge an anomaly
     * @description Idempotent. On a resolved anomaly, every action except comment returns 409.
     */
    post: operations["acknowledgeAnomaly"];
  };
  "/v1/anomalies/acknowledge": {
    /** Acknowledge all anomalies that match a filter */
    post: operations["acknowledgeAnomalies"];
  };
  "/v1/anomalies/{id}/snooze": {
    /**
     * Snooze an anomaly
     * @description Idempotent. On a resolved anomaly, every action except comment returns 409.
     */
    post: operations["snoozeAnomaly"];
  };
  "/v1/anomalies/snooze": {
    /** Snooze all anomalies that match a filter */
    post: operations["snoozeAnomalies"];
  };
  "/v1/anomalies/{id}/accept": {
    /**
     * Accept an anomaly
     * @description Idempotent. On a resolved anomaly, every action except comment returns 409.
     */
    post: operations["acceptAnomaly"];
  };
  "/v1/anomalies/accept": {
    /** Accept all anomalies that match a filter */
    post: operations["acceptAnomalies"];
  };
  "/v1/anomalies/{id}/assign": {
    /**
     * Assign an anomaly
     * @description Idempotent. On a resolved anomaly, every action except comment returns 409.
     */
    post: operations["assignAnomaly"];
  };
  "/v1/anomalies/assign": {
    /** Assign all anomalies that match a filter */
    post: operations["assignAnomalies"];
  };
  "/v1/anomalies/{id}/comment": {
    /**
     * Comment on an anomaly
     * @description Idempotent. On a resolved anomaly, every action except comment returns 409.
     */
    post: operations["commentAnomaly"];
  };
  "/v1/anomalies/comment": {
    /** Comment on all anomalies that match a filter */
    post: operations["commentAnomalies"];
  };
  "/v1/anomalies/{id}/undo": {
    /**
     * Undo the caller's last action on an anomaly
     * @description Idempotent. On a resolved anomaly, every action except comment returns 409.
     */
    post: operations["undoAnomaly"];
  };
  "/v1/anomalies/undo": {
    /** Undo the caller's last action on all anomalies that match a filter */
    post: operations["undoAnomalies"];
  };
  "/v1/anomalies/{id}/recheck": {
    /**
     * Check an anomaly's rows in their source again
     * @description It returns 409 unless the ruleset has a unique key that is not sensitive.
     */
    post: operations["recheckAnomaly"];
  };
  "/v1/rulesets/{id}/snoozes/{rule}": {
    /** Snooze a rule's current and future anomalies */
    put: operations["snoozeRule"];
    /** End a rule's snooze early */
    delete: operations["endRuleSnooze"];
  };
  "/v1/rulesets/{id}/snoozes": {
    /** List the rules that are snoozed now */
    get: operations["listRuleSnoozes"];
  };
  "/v1/rulesets/{id}/partitions/{value}/close": {
    /**
     * Resolve a partition's remaining anomalies
     * @description Its anomalies get the reason `partition_closed`. Nobody is notified, and none counts as fixed.
     */
    post: operations["closePartition"];
  };
  "/v1/monitors": {
    /** List the series that monitors track, with each observation's value and expected range */
    get: operations["listMonitorSeries"];
  };
  "/v1/figures": {
    /**
     * Get current anomaly counts and the changes in a period
     * @description Groups by rule unless `by` is given.
     */
    get: operations["getFigures"];
  };
  "/v1/figures/daily": {
    /** Get anomaly counts for each day of a period */
    get: operations["getDailyFigures"];
  };
  "/v1/datasets/{name}/trust": {
    /** Get the columns and keys of a dataset that have outstanding anomalies */
    get: operations["getTrust"];
  };
  "/v1/datasets": {
    /** List datasets with their last run and their anomaly counts */
    get: operations["listDatasets"];
  };
  "/v1/owners/{id}": {
    /** Get an owner */
    get: operations["getOwner"];
    /** Create or replace an owner */
    put: operations["putOwner"];
    /** Delete an owner that has no child owners and no unresolved anomalies */
    delete: operations["deleteOwner"];
  };
  "/v1/owners": {
    /** List owners by id */
    get: operations["listOwners"];
  };
  "/v1/owners/{id}/digest": {
    /** Preview an owner's digest without sending it */
    get: operations["previewDigest"];
    /**
     * Send an owner's digest now
     * @description A failed delivery is returned with its error, and is retried if the error is transient.
     */
    post: operations["sendDigest"];
  };
  "/v1/deliveries": {
    /** List deliveries, newest first */
    get: operations["listDeliveries"];
  };
  "/v1/deliveries/{id}": {
    /** Get a delivery */
    get: operations["getDelivery"];
  };
  "/v1/deliveries/{id}/resend": {
    /**
     * Send a delivery again
     * @description A webhook retains its id and body. A digest is rebuilt from those of its anomalies that are still open.
     */
    post: operations["resendDelivery"];
  };
  "/v1/webhooks": {
    /** List endpoints */
    get: operations["listWebhooks"];
    /** Register an endpoint */
    post: operations["createWebhook"];
  };
  "/v1/webhooks/{id}/enable": {
    /** Enable an endpoint that returned 410 */
    post: operations["enableWebhook"];
  };
  "/v1/webhooks/{id}": {
    /** Delete an endpoint */
    delete: operations["deleteWebhook"];
  };
  "/slack/events": {
    /**
     * Receive a request from Slack
     * @description Events, interactions and commands. It is authenticated by Slack's signature instead of a key.
     */
    post: operations["receiveFromSlack"];
  };
  "/v1/keys": {
    /** List keys, oldest first */
    get: operations["listKeys"];
    /** Create a key */
    post: operations["createKey"];
  };
  "/v1/keys/{id}": {
    /** Revoke a key */
    delete: operations["revokeKey"];
  };
  "/healthz": {
    /** Check that the process is alive */
    get: operations["getHealth"];
  };
  "/readyz": {
    /** Check that the service can accept requests */
    get: operations["getReadiness"];
  };
  "/metrics": {
    /**
     * Metrics for Prometheus
     * @description Requires a key that is not limited to specific rulesets or owners.
     */
    get: operations["getMetrics"];
  };
}

export interface webhooks {
  "run.finished": {
    /** The event run.finished */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "run.finished";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["RunEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "anomaly.opened": {
    /** The event anomaly.opened */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "anomaly.opened";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["AnomalyEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "anomaly.changed": {
    /** The event anomaly.changed */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "anomaly.changed";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["AnomalyEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "anomaly.rerouted": {
    /** The event anomaly.rerouted */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "anomaly.rerouted";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["AnomalyEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "anomaly.resolved": {
    /** The event anomaly.resolved */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "anomaly.resolved";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["AnomalyEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "anomaly.reopened": {
    /** The event anomaly.reopened */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "anomaly.reopened";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["AnomalyEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "anomaly.acknowledged": {
    /** The event anomaly.acknowledged */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "anomaly.acknowledged";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["AnomalyEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "anomaly.snoozed": {
    /** The event anomaly.snoozed */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "anomaly.snoozed";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["AnomalyEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "anomaly.snooze_ended": {
    /** The event anomaly.snooze_ended */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "anomaly.snooze_ended";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["AnomalyEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "anomaly.accepted": {
    /** The event anomaly.accepted */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "anomaly.accepted";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["AnomalyEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "anomaly.assigned": {
    /** The event anomaly.assigned */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "anomaly.assigned";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["AnomalyEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "anomaly.commented": {
    /** The event anomaly.commented */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "anomaly.commented";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["AnomalyEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "anomaly.undone": {
    /** The event anomaly.undone */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "anomaly.undone";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["AnomalyEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "incident.opened": {
    /** The event incident.opened */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "incident.opened";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["IncidentEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "incident.ended": {
    /** The event incident.ended */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "incident.ended";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["IncidentEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
  "incident.reopened": {
    /** The event incident.reopened */
    post: {
      parameters: {
        header: {
          /** @description The same on every attempt, so that a receiver can drop repeats. */
          "webhook-id": string;
          /** @description The attempt's time, in seconds since 1970. */
          "webhook-timestamp": string;
          /** @description As Standard Webhooks defines it. */
          "webhook-signature": string;
        };
      };
      requestBody: {
        content: {
          "application/json": {
            /** @enum {string} */
            type: "incident.reopened";
            /** Format: date-time */
            timestamp: string;
            data: components["schemas"]["IncidentEventData"];
          };
        };
      };
      responses: {
        /** @description The endpoint is disabled. */
        410: {
          content: never;
        };
        /** @description The event is delivered. Any other status is retried. */
        "2XX": {
          content: never;
        };
      };
    };
  };
}

export interface components {
  schemas: {
    RunEventData: {
      /** Format: uuid */
      id: string;
      ruleset: string;
      version: number;
      dataset: string;
      partition: string | null;
      /** @enum {string} */
      status: "queued" | "running" | "succeeded" | "failed" | "cancelled";
      /**
       * @description Null until the run has succeeded, as are the counts.
       * @enum {string|null}
       */
      verdict: "pass" | "warn" | "fail" | null;
      rowCount: number | null;
      findingCount: number | null;
      error: {
        code: components["schemas"]["ErrorCode"];
        message: string;
      } | null;
      notEvaluatedRules: {
          id: string;
          reason?: string;
        }[];
      /** @description Null when the run is not tracked. */
      changes: components["schemas"]["Changes"] | null;
    };
    /** @enum {string} */
    ErrorCode: "invalid_request" | "unauthenticated" | "forbidden" | "not_found" | "conflict" | "cancelled" | "expired" | "too_large" | "invalid_ruleset" | "invalid_parameter" | "unreadable_input" | "source_refused" | "limit_reached" | "unwritable_output" | "rate_limited" | "internal" | "source_unavailable" | "unavailable";
    Changes: {
      new: number;
      continuing: number;
      reopened: number;
      resolved: number;
    };
    AnomalyEventData: {
      ruleset: string;
      dataset: string;
      partition: string | null;
      rule: string;
      /** @enum {string} */
      severity: "error" | "warning" | "info";
      owner: string | null;
      actor: string;
      note: string | null;
      /** Format: uuid */
      runId: string | null;
      /**
       * @description Set for anomaly.resolved.
       * @enum {string}
       */
      reason?: "fixed" | "row_deleted" | "value_missing" | "rule_changed" | "key_changed" | "rule_removed" | "partition_closed" | "recovered";
      /**
       * Format: uuid
       * @description Set if they opened or reopened as part of an incident.
       */
      incident?: string;
      /** @description The ids of the anomalies to which this happened. */
      anomalies: string[];
    };
    IncidentEventData: {
      /** Format: uuid */
      id: string;
      ruleset: string;
      dataset: string;
      partition: string | null;
      rule: string;
      maintainer: string | null;
      /**
       * Format: uuid
       * @description The run in which it started.
       */
      runId: string;
      /** Format: date-time */
      startedAt: string;
      /**
       * Format: date-time
       * @description When the last of its anomalies was resolved or accepted.
       */
      endedAt: string | null;
      /** @description The number of its anomalies. */
      count: number;
      /** @description The median number of the rule's new anomalies in the runs before it. */
      usualCount: number;
      /** @description Set for incident.opened. */
      causes?: components["schemas"]["Cause"][];
    };
    /**
     * @example {
     *   "segment": {
     *     "register": "7"
     *   },
     *   "failingRatio": 0.98,
     *   "passingRatio": 0.04
     * }
     */
    Cause: {
      /** @description One or two columns, each with a value. Null is a missing value. */
      segment: {
        [key: string]: string | null;
      };
      /** @description The fraction of the rule's failing rows that are in the segment. */
      failingRatio: number;
      /** @description The fraction of its passing rows that are in the segment. */
      passingRatio: number;
    };
    /**
     * @example {
     *   "ruleset": "products",
     *   "rows": [
     *     {
     *       "sku": "A-100",
     *       "price": "12.50"
     *     }
     *   ],
     *   "include": "rows",
     *   "dryRun": true
     * }
     */
    RunRequest: {
      /** @description What the rows belong to. Anomalies are followed within one dataset. */
      dataset?: string;
      /**
       * @description Whether the rows are the whole dataset, so that absence resolves.
       * @enum {string}
       */
      coverage?: "full" | "partial";
      /** @description Sets $today and $now. */
      asOf?: string;
      /** @description A ruleset version to use instead of the active one. */
      version?: number;
      /** @description Runs only the rules with one of these, separated by commas. */
      tags?: string | string[];
      /** @description Adds each row's verdict and reasons. */
      include?: "rows" | "rows"[];
      /** @description Hours to retain the output, up to ASSAY_OUTPUT_HOURS. */
      keepHours?: number;
      /** @description The size of the first page of findings. */
      limit?: number;
      /** @description False stores the run but opens no anomaly. It is the default for a draft. */
      track?: boolean;
      /** @description Returns the full result and stores nothing. */
      dryRun?: boolean;
      /** @description Retains the input, so that the flagged rows can be downloaded. */
      output?: boolean;
      /** @description Saves the ruleset's outputs on their connections. */
      save?: boolean;
      rows?: object[];
      /** @description For a partial run, the keys of deleted rows, such as [{"id": 7}]. */
      deletedKeys?: object[];
      source?: components["schemas"]["Source"];
      tables?: {
        [key: string]: components["schemas"]["Source"] | object[];
      };
      params?: {
        [key: string]: (string | number | boolean) | ((string | number | boolean)[]);
      };
      /** @description The input's name for a column, to the ruleset's. */
      mapping?: {
        [key: string]: string;
      };
      ruleset: string;
    };
    Source: {
      /** @description The lower-case NAME of an ASSAY_CONNECTION_<NAME>. */
      connection: string;
      table?: string;
      /** @description Takes the author role. */
      query?: string;
      /** @description A file, glob, object or prefix under the connection's root. */
      path?: string;
      /**
       * @description Outranks the ruleset's, the file name and the content type.
       * @enum {string}
       */
      format?: "csv" | "tsv" | "json" | "ndjson" | "parquet" | "xlsx" | "fixed";
      charset?: string;
    };
    /**
     * @example {
     *   "ruleset": "products",
     *   "coverage": "full"
     * }
     */
    UploadRequest: {
      /** @description What the rows belong to. Anomalies are followed within one dataset. */
      dataset?: string;
      /**
       * @description Whether the rows are the whole dataset, so that absence resolves.
       * @enum {string}
       */
      coverage?: "full" | "partial";
      /** @description Sets $today and $now. */
      asOf?: string;
      /** @description A ruleset version to use instead of the active one. */
      version?: number;
      /** @description Runs only the rules with one of these, separated by commas. */
      tags?: string | string[];
      /** @description Adds each row's verdict and reasons. */
      include?: "rows" | "rows"[];
      /** @description Hours to retain the output, up to ASSAY_OUTPUT_HOURS. */
      keepHours?: number;
      /** @description The size of the first page of findings. */
      limit?: number;
      /** @description False stores the run but opens no anomaly. It is the default for a draft. */
      track?: boolean;
      /** @description Returns the full result and stores nothing. */
      dryRun?: boolean;
      /** @description Retains the input, so that the flagged rows can be downloaded. */
      output?: boolean;
      /** @description Saves the ruleset's outputs on their connections. */
      save?: boolean;
      /** @description For a partial run, the keys of deleted rows, such as [{"id": 7}]. */
      deletedKeys?: object[];
      tables?: {
        [key: string]: components["schemas"]["Source"] | object[];
      };
      params?: {
        [key: string]: (string | number | boolean) | ((string | number | boolean)[]);
      };
      /** @description The input's name for a column, to the ruleset's. */
      mapping?: {
        [key: string]: string;
      };
      ruleset: string;
      /**
       * @description Outranks the ruleset's, the file name and the content type.
       * @enum {string}
       */
      format?: "csv" | "tsv" | "json" | "ndjson" | "parquet" | "xlsx" | "fixed";
      charset?: string;
    };
    PublicationRequest: {
      /** @description `content` is the body of the entry's own PUT. */
      entries: OneOf<[{
          /** @enum {string} */
          kind: "ruleset";
          id: string;
          content: string;
        }, {
          /** @enum {string} */
          kind: "lookup";
          id: string;
          content: string;
        }, {
          /** @enum {string} */
          kind: "template";
          id: string;
          content: string;
        }, {
          /** @enum {string} */
          kind: "owner";
          id: string;
          content: components["schemas"]["OwnerRequest"];
        }, {
          /** @enum {string} */
          kind: "schedule";
          id: string;
          content: components["schemas"]["ScheduleRequest"];
        }]>[];
    };
    /**
     * @example {
     *   "name": "Registrar's office",
     *   "email": [
     *     "registrar@example.edu"
     *   ]
     * }
     */
    OwnerRequest: {
      /** @description Its id, unless given. */
      name?: string;
      /** @description An owner that sees all that this one does. */
      parent?: string | null;
      slack?: {
        /** @description Where digests go: a channel's id or name, or a member id. */
        channel?: string;
        /** @description People who may see and act from anywhere in Slack. */
        users?: string[];
        /** @description A user group whose members may too. */
        group?: string;
      };
      email?: string[];
      /** @description UTC unless given. */
      timezone?: string;
      cadence?: {
        /** @description When digests go out, in the owner's time zone. 08:00 unless given. */
        at?: string;
        /**
         * @description The day of weekly digests. Monday unless given.
         * @enum {string}
         */
        weekday?: "monday" | "tuesday" | "wednesday" | "thursday" | "friday" | "saturday" | "sunday";
        /**
         * @description Daily unless given.
         * @enum {string}
         */
        error?: "immediate" | "daily" | "weekly" | "never";
        /**
         * @description Weekly unless given.
         * @enum {string}
         */
        warning?: "immediate" | "daily" | "weekly" | "never";
        /**
         * @description Weekly unless given.
         * @enum {string}
         */
        info?: "immediate" | "daily" | "weekly" | "never";
        /**
         * @description A summary of the owners below. Never unless given.
         * @enum {string}
         */
        summary?: "daily" | "weekly" | "never";
        /** @description By `ruleset/rule` or by `ruleset`. These come before the severity. */
        rules?: {
          [key: string]: "immediate" | "daily" | "weekly" | "never";
        };
      };
      /** @description What stays untouched this long goes up to the parent. 14 unless given; null for never. */
      escalateAfterDays?: number | null;
      /** @description What stays acknowledged and unfixed this long is in a digest again. 14 unless given; null for never. */
      remindAfterDays?: number | null;
    };
    /**
     * @example {
     *   "ruleset": "admissions",
     *   "cron": "30 2 * * *",
     *   "timezone": "America/Chicago",
     *   "source": {
     *     "connection": "warehouse",
     *     "table": "applicants"
     *   },
     *   "windows": [
     *     {
     *       "from": "03-01",
     *       "to": "05-31"
     *     }
     *   ]
     * }
     */
    ScheduleRequest: {
      ruleset: string;
      /** @description Minute, hour, day, month and weekday. */
      cron: string;
      /**
       * @description Of the cron, the windows and $today.
       * @default UTC
       */
      timezone?: string;
      /** @description It fires only on these days, both ends included. */
      windows?: {
          /** @description 03-01 for every year, or 2026-03-01 for one. */
          from: string;
          /** @description 03-01 for every year, or 2026-03-01 for one. */
          to: string;
        }[];
      /** @default false */
      paused?: boolean;
      source?: components["schemas"]["Source"];
      tables?: {
        [key: string]: components["schemas"]["Source"];
      };
      params?: {
        [key: string]: (string | number | boolean) | ((string | number | boolean)[]);
      };
      /** @description Runs only the rules with one of these, separated by commas. */
      tags?: string | string[];
      /** @description The input's name for a column, to the ruleset's. */
      mapping?: {
        [key: string]: string;
      };
      /** @description What the rows belong to. Anomalies are followed within one dataset. */
      dataset?: string;
      /**
       * @description Whether the rows are the whole dataset, so that absence resolves.
       * @enum {string}
       */
      coverage?: "full" | "partial";
      /** @description False keeps its runs from saving the ruleset's outputs. */
      save?: boolean;
    };
    PublicationError: {
      /** @enum {string} */
      kind: "ruleset" | "lookup" | "template" | "owner" | "schedule";
      id: string;
      code: components["schemas"]["ErrorCode"];
      message: string;
      /** @description The diagnostics of an invalid ruleset. */
      faults?: {
          message: string;
          line: number;
          column: number;
        }[];
    };
    ProfileRequest: {
      source: components["schemas"]["Source"];
      /** @description Supplies the input options and the sensitive columns. */
      ruleset?: string;
    };
    Run: components["schemas"]["RunSummary"] & ({
      /** @description The first page of its findings. */
      anomalies: {
        items: components["schemas"]["RunAnomaly"][];
        nextCursor: string | null;
      };
      progress?: components["schemas"]["Progress"];
      /** @description With include=rows. */
      rows?: components["schemas"]["RowVerdict"][];
      dryRun?: boolean;
      /** @description The number of a dry run's findings beyond the 50,000 in the response. */
      omitted?: number;
    });
    /**
     * @example {
     *   "id": "hours.max",
     *   "status": "failed",
     *   "severity": "error",
     *   "passed": 38,
     *   "failed": 1,
     *   "skipped": 1,
     *   "findings": 1
     * }
     */
    RuleResult: {
      id: string;
      /**
       * @description `not_evaluated`: the rule ran, and had no row or value to evaluate.
       * @enum {string}
       */
      status: "passed" | "failed" | "not_evaluated" | "not_run";
      /** @enum {string} */
      severity: "error" | "warning" | "info";
      passed: number;
      failed: number;
      skipped: number;
      findings: number;
      /** @description Why it was not run, was not evaluated or is inconclusive. */
      reason?: string;
      /** @description Set if the rule ran as a separate query. */
      durationMs?: number;
      /** @description Set from 20 failing rows, best first. It is empty for scattered failures. */
      causes?: components["schemas"]["Cause"][];
      commonValue?: components["schemas"]["CommonValues"];
      commonCorrection?: components["schemas"]["CommonValues"];
    };
    CommonValues: {
      values: {
        [key: string]: string | null;
      };
      count: number;
      /** @description The number of failing rows that were examined. */
      sampleSize: number;
    };
    /** @description Anomalies that the run did not find but could not resolve. */
    Unresolved: {
      rule: string;
      count: number;
      /** @enum {string} */
      reason: "empty_run" | "overridden" | "superseded" | "not_run" | "flood" | "needs_full_run" | "key_not_unique" | "unreadable_rows" | "suspect_run" | "column_omitted" | "other_input" | "other_key" | "unverified_read" | "not_in_run" | "skipped";
      detail: string;
    };
    RunAnomaly: {
      /** @description Stable across all runs that find the anomaly. */
      id: string;
      ruleset: string;
      dataset: string;
      partition: string | null;
      rule: string;
      /** @enum {string} */
      severity: "error" | "warning" | "info";
      owner: string | null;
      /** @enum {string} */
      status: "open" | "acknowledged" | "snoozed" | "accepted" | "resolved";
      /** Format: date-time */
      snoozedUntil: string | null;
      /** @description The key of the first row, as raw text. */
      key: {
        [key: string]: string | null;
      };
      /** @description The values of the first row, as raw text. */
      values: {
        [key: string]: string | null;
      };
      message: string;
      /** @description Up to 100 row numbers. Empty for a table-level anomaly. */
      rows: number[];
      members: ({
          row: number;
          line: number;
          key: {
            [key: string]: string | null;
          };
          values: {
            [key: string]: string | null;
          };
          /** @description Set when `owner_by` gives this row a different owner. */
          owner?: string;
          file?: string;
          pointer?: string;
        })[];
      /** @description The total number of rows. */
      count: number;
      /** @description The 1-based position of the first template mismatch. */
      position?: number;
      reason?: string;
      file?: string;
      pointer?: string;
      link?: string;
      suggestion?: {
        [key: string]: string | null;
      };
      /** Format: date-time */
      firstSeenAt: string;
      /** Format: date-time */
      lastSeenAt: string;
    };
    /** @description Set while the job is unfinished. */
    Progress: {
      /** @enum {string} */
      phase: "waiting" | "reading" | "checking" | "reporting" | "saving";
      /** @description Bytes read from the source so far. */
      bytes?: number;
      rows?: number;
      /** @description The lock on a source's table that the run is waiting for. */
      lock?: string;
      /** @description The number of attempts started. */
      attempt: number;
      /** @description The error that ended the previous attempt. */
      lastError: {
        code: components["schemas"]["ErrorCode"];
        message: string;
      } | null;
    };
    RowVerdict: {
      row: number;
      /** @enum {string} */
      verdict: "pass" | "warn" | "fail";
      reasons: ({
          rule: string;
          /** @enum {string} */
          severity: "error" | "warning" | "info";
          message: string;
        })[];
    };
    RunSummary: {
      /** Format: uuid */
      id: string;
      ruleset: string;
      version: number;
      /** @description The version of each document that the ruleset references. */
      uses: {
        rulesets: {
          [key: string]: number;
        };
        lookups: {
          [key: string]: number;
        };
        templates: {
          [key: string]: number;
        };
        /** @description For each table that the request supplied, the lookup that it replaced. */
        overrides?: {
          [key: string]: string;
        };
      };
      dataset: string;
      /** @enum {string} */
      coverage: "full" | "partial";
      partition: string | null;
      /** @enum {string} */
      status: "queued" | "running" | "succeeded" | "failed" | "cancelled";
      /**
       * @description Null until the run has succeeded, as are the counts.
       * @enum {string|null}
       */
      verdict: "pass" | "warn" | "fail" | null;
      rowCount: number | null;
      findingCount: number | null;
      unreadableRows: number | null;
      /** @description Why rows of the source may be missing from the read. Such a run resolves nothing by absence. */
      unverified?: string;
      rules: components["schemas"]["RuleResult"][];
      changes: components["schemas"]["Changes"];
      unresolved: components["schemas"]["Unresolved"][];
      /** @description The incidents that it opened or extended. */
      incidents?: {
          /** Format: uuid */
          id: string;
          rule: string;
        }[];
      /** @description Open anomalies of the dataset and partition with no recipient when the run ended. */
      unrouted: number;
      /** @description The resolved values. */
      params: {
        [key: string]: string | string[] | null;
      };
      phasesMs: {
        [key: string]: number;
      };
      /** @description Null unless the run succeeded and retained or saved output. */
      output: ({
        /**
         * Format: date-time
         * @description When the retained rows expire. Null if none were retained.
         */
        expiresAt: string | null;
        /** @description The names of the ruleset's outputs. */
        names: string[];
        saved: {
            /** @description The lower-case NAME of an ASSAY_CONNECTION_<NAME>. */
            connection: string;
            table?: string;
            /** @description A file, glob, object or prefix under the connection's root. */
            path?: string;
            name: string;
          }[];
      }) | null;
      options: {
        track: boolean;
        /** @description The request overrode the version, date, a parameter or a lookup, and set no coverage. */
        overridden: boolean;
        source?: {
          /** @description The lower-case NAME of an ASSAY_CONNECTION_<NAME>. */
          connection: string;
          table?: string;
          /** @description Takes the author role. */
          query?: string;
          /** @description A file, glob, object or prefix under the connection's root. */
          path?: string;
        };
        fileName?: string;
        /** @description Set for an incremental run: the start of its lookback. */
        incremental?: {
          /** Format: date-time */
          since: string;
        };
        /** @description Set for a recheck: the anomaly's id. */
        recheck?: string;
        asOf?: string;
        tags?: string[];
        mapping?: {
          [key: string]: string;
        };
      };
      error: {
        code: components["schemas"]["ErrorCode"];
        message: string;
      } | null;
      /** @description The key's id, or schedule:ID. */
      submittedBy: string;
      /** Format: date-time */
      createdAt: string;
      /** Format: date-time */
      startedAt: string | null;
      /** Format: date-time */
      finishedAt: string | null;
    };
    /**
     * @example {
     *   "type": "about:blank",
     *   "title": "Not Found",
     *   "status": 404,
     *   "detail": "There is no ruleset \"payrol\". Did you mean \"payroll\"?",
     *   "code": "not_found",
     *   "requestId": "0b0f7f0e-6f4b-4d0c-9a55-0c1f6f1f3a10"
     * }
     */
    Problem: {
      type: string;
      title: string;
      status: number;
      /** @description The cause and, where possible, the fix. */
      detail: string;
      code: components["schemas"]["ErrorCode"];
      /** @description Identifies the request in the logs. */
      requestId: string;
      /** @description The run's id, if one was recorded. */
      runId?: string;
      /** @description The diagnostics of an invalid ruleset. */
      faults?: {
          message: string;
          line: number;
          column: number;
        }[];
      [key: string]: unknown;
    };
    Upload: {
      /** Format: uuid */
      id: string;
      ruleset: string;
      /** @description The parts that are stored. They are deleted when their run succeeds. */
      parts: components["schemas"]["UploadPart"][];
      /**
       * Format: uuid
       * @description The latest run of the parts.
       */
      runId: string | null;
      /** Format: date-time */
      createdAt: string;
      /** Format: date-time */
      expiresAt: string;
    };
    UploadPart: {
      number: number;
      sizeBytes: number;
    };
    SavedSchedule: components["schemas"]["Schedule"] & {
      /** @description Suggested settings, such as `coverage: full` for dated snapshots. */
      warnings: string[];
    };
    Schedule: {
      id: string;
      ruleset: string;
      /** @description Minute, hour, day, month and weekday. */
      cron: string;
      /**
       * @description Of the cron, the windows and $today.
       * @default UTC
       */
      timezone?: string;
      /** @description It fires only on these days, both ends included. */
      windows?: {
          /** @description 03-01 for every year, or 2026-03-01 for one. */
          from: string;
          /** @description 03-01 for every year, or 2026-03-01 for one. */
          to: string;
        }[];
      /** @default false */
      paused?: boolean;
      source?: components["schemas"]["Source"];
      tables?: {
        [key: string]: components["schemas"]["Source"];
      };
      params?: {
        [key: string]: (string | number | boolean) | ((string | number | boolean)[]);
      };
      /** @description Runs only the rules with one of these, separated by commas. */
      tags?: string | string[];
      /** @description The input's name for a column, to the ruleset's. */
      mapping?: {
        [key: string]: string;
      };
      /** @description What the rows belong to. Anomalies are followed within one dataset. */
      dataset?: string;
      /**
       * @description Whether the rows are the whole dataset, so that absence resolves.
       * @enum {string}
       */
      coverage?: "full" | "partial";
      /** @description False keeps its runs from saving the ruleset's outputs. */
      save?: boolean;
      /**
       * Format: date-time
       * @description Null if the schedule is paused, or its last window has passed.
       */
      nextAt: string | null;
      /** Format: uuid */
      lastRunId: string | null;
      /** @description The current alerts. Each is also an anomaly for the ruleset's owner. */
      troubles: {
        failed?: string;
        missed?: string;
        slow?: string;
      };
      /** Format: date-time */
      updatedAt: string;
      updatedBy: string;
    };
    PublishedVersion: components["schemas"]["Version"] & {
      decisions?: components["schemas"]["DecisionCounts"];
    };
    DecisionCounts: {
      /** @description Acknowledged, accepted, snoozed or assigned anomalies whose decision would not carry over. */
      discarded: number;
      /** @description Decisions whose key changes. Each carries over if the next run matches it one to one. */
      atRisk: number;
    };
    Version: {
      id: string;
      version: number;
      active: boolean;
      /** @description Null if the document has only drafts. */
      activeVersion: number | null;
      latestVersion: number;
      title?: string | null;
      uses?: ({
          /** @enum {string} */
          kind: "ruleset" | "lookup" | "template";
          id: string;
        })[];
      /**
       * @description Lookups only, as are columns and rowCount.
       * @enum {string}
       */
      format?: "csv" | "json";
      columns?: string[];
      rowCount?: number;
      sha256: string;
      /** Format: date-time */
      createdAt: string;
      createdBy: string;
      /** @description Each activation of this version, oldest first. */
      activations: {
          /** Format: date-time */
          at: string;
          by: string;
        }[];
    };
    Diff: {
      /** @description 0 is the empty document before the first version. */
      from: number;
      to: number;
      added: number;
      removed: number;
      hunks: {
          oldStart: number;
          oldLines: number;
          newStart: number;
          newLines: number;
          /** @description Each line starts with +, - or a space. */
          lines: string[];
        }[];
      /** @description The hunks as a unified diff. */
      patch: string;
    };
    PublishedEntry: {
      /** @enum {string} */
      kind: "ruleset" | "lookup" | "template" | "owner" | "schedule";
      id: string;
      version?: number;
      decisions?: components["schemas"]["DecisionCounts"];
      warnings?: string[];
    };
    Trial: {
      ruleset: string;
      /** @description Null while the ruleset has only drafts. */
      active: components["schemas"]["TrialSide"] | null;
      draft: components["schemas"]["TrialSide"];
      changes: {
        appear: number;
        disappear: number;
        stay: number;
        /** @description Findings of both versions whose identity differs, so each would get a new id. */
        renewed: number;
      };
      decisions: components["schemas"]["DecisionCounts"];
      rules: ({
          id: string;
          /** @enum {string|null} */
          active: "passed" | "failed" | "not_evaluated" | "not_run" | null;
          /** @enum {string|null} */
          draft: "passed" | "failed" | "not_evaluated" | "not_run" | null;
          appear: number;
          disappear: number;
          stay: number;
          /** @description Findings of both versions whose identity differs, so each would get a new id. */
          renewed: number;
        })[];
      /** @description At most `limit` findings, as in `disappearing`. */
      appearing: components["schemas"]["Finding"][];
      disappearing: components["schemas"]["Finding"][];
    };
    TrialSide: {
      version: number;
      /** @description The version of each document that the ruleset references. */
      uses: {
        rulesets: {
          [key: string]: number;
        };
        lookups: {
          [key: string]: number;
        };
        templates: {
          [key: string]: number;
        };
        /** @description For each table that the request supplied, the lookup that it replaced. */
        overrides?: {
          [key: string]: string;
        };
      };
      /**
       * @description Null until the run has succeeded, as are the counts.
       * @enum {string|null}
       */
      verdict: "pass" | "warn" | "fail" | null;
      rowCount: number | null;
      findingCount: number | null;
    };
    Finding: {
      rule: string;
      /** @enum {string} */
      severity: "error" | "warning" | "info";
      owner: string | null;
      /** @description The key of the first row, as raw text. */
      key: {
        [key: string]: string | null;
      };
      /** @description The values of the first row, as raw text. */
      values: {
        [key: string]: string | null;
      };
      message: string;
      /** @description Up to 100 row numbers. Empty for a table-level anomaly. */
      rows: number[];
      members: ({
          row: number;
          line: number;
          key: {
            [key: string]: string | null;
          };
          values: {
            [key: string]: string | null;
          };
          /** @description Set when `owner_by` gives this row a different owner. */
          owner?: string;
          file?: string;
          pointer?: string;
        })[];
      /** @description The total number of rows. */
      count: number;
      /** @description The 1-based position of the first template mismatch. */
      position?: number;
      reason?: string;
      file?: string;
      pointer?: string;
      link?: string;
      suggestion?: {
        [key: string]: string | null;
      };
    };
    DictionaryEntry: {
      ruleset: string;
      version: number;
      column: string;
      /** @enum {string} */
      type: "text" | "integer" | "decimal" | "float" | "boolean" | "date" | "timestamp" | "time" | "interval";
      description: string | null;
      /** @description The column's owner, or else the ruleset's. */
      owner: string | null;
      sensitive: boolean;
      required: boolean;
      isKey: boolean;
      allowed: {
        values: string[];
      } | {
        lookup: string;
      } | {
        param: string;
      } | null;
      rules: ({
          id: string;
          kind: string;
          /** @enum {string} */
          severity: "error" | "warning" | "info";
          owner: string | null;
          description: string;
        })[];
    };
    Profile: {
      rowCount: number;
      unreadableRows: number;
      decimal: string;
      thousands: string | null;
      columns: ({
          name: string;
          /** @enum {string} */
          type: "text" | "integer" | "decimal" | "float" | "boolean" | "date" | "timestamp" | "time" | "interval";
          /** @description The date format, if the column needs one. */
          format: string | null;
          namedFormat: string | null;
          /** @description The reason why values are hidden. */
          sensitive: string | null;
          missing: number;
          missingShare: number;
          missingWords: string[];
          /** @description Cells that are not of the type or named format. */
          misfits: number;
          distinct: number;
          range: {
            min: string;
            max: string;
          } | null;
          length: {
            min: number;
            max: number;
          } | null;
          common: {
              value: string;
              count: number;
            }[];
          shapes: {
              shape: string;
              share: number;
            }[];
          /** @description Whether the type and shapes are based on a sample. */
          sampled: boolean;
          /** @description An alternative interpretation that fits equally well. */
          doubt: string | null;
          /** @description False if the header has no distinct name for the column. */
          named: boolean;
        })[];
      /** @description The minimal unique column sets, smallest first. */
      keys: string[][];
      nearKeys: ({
          columns: string[];
          surplusRows: number;
          duplicates: ({
              values: {
                [key: string]: string | null;
              };
              count: number;
              /** @description The first ten row numbers, starting at 1. */
              rows: number[];
            })[];
        })[];
      dependencies: {
          from: string;
          to: string;
          exceptions: number;
          /** @description The first ten row numbers, starting at 1. */
          rows: number[];
        }[];
      /** @description Searches that stopped at a limit. All other lists are complete. */
      limits: ({
          /** @enum {string} */
          search: "keys" | "nearKeys" | "dependencies";
          message: string;
        })[];
      /** @description The rules of the draft, with their support in the profiled rows. */
      rules: ({
          id: string;
          /** @enum {string} */
          kind: "type" | "required" | "template" | "pattern" | "in" | "not_in" | "min" | "max" | "grain" | "determines";
          /** @description For determines, the determinant and then the dependent column. */
          columns: string[];
          /** @description The type, named format, pattern, list or bound. */
          value: string | string[] | null;
          /** @description The number of rows that the rule evaluates. */
          checked: number;
          exceptions: number;
          /** @description The share of the checked rows that are not exceptions. */
          support: number;
        })[];
      notes: string[];
      /** @description A commented ruleset, in YAML. */
      draft: string;
    };
    CatalogTable: {
      /** @description The qualified name, as a source's `table` takes it. */
      table: string;
      schema: string;
      name: string;
      isView: boolean;
      columns: {
          name: string;
          type: string;
        }[];
      primaryKey: string[] | null;
      uniqueKeys: string[][];
      foreignKeys: {
          columns: string[];
          parent: string;
          parentColumns: string[];
        }[];
    };
    Import: {
      /** @enum {string} */
      format: "odcs" | "frictionless" | "great-expectations" | "dbt";
      /** @description One for each table, in YAML. */
      rulesets: {
          id: string;
          text: string;
        }[];
      /** @description What the rulesets do not check. */
      untranslated: ({
          /** @description Null for a remark about the whole document. */
          ruleset: string | null;
          /** @description The location in the original document. */
          at: string;
          reason: string;
        })[];
      /** @description Checks whose results can differ from the original's. */
      caveats: ({
          /** @description Null for a remark about the whole document. */
          ruleset: string | null;
          /** @description The location in the original document. */
          at: string;
          reason: string;
        })[];
    };
    Incident: {
      /** Format: uuid */
      id: string;
      ruleset: string;
      dataset: string;
      partition: string | null;
      rule: string;
      maintainer: string | null;
      /**
       * Format: uuid
       * @description The run in which it started.
       */
      runId: string;
      /** Format: date-time */
      startedAt: string;
      /**
       * Format: date-time
       * @description When the last of its anomalies was resolved or accepted.
       */
      endedAt: string | null;
      /** @description The number of its anomalies. */
      count: number;
      /** @description The median number of the rule's new anomalies in the runs before it. */
      usualCount: number;
      description: string;
      /** @enum {string} */
      status: "open" | "ended";
      /** @description Of the anomalies that the key may read. */
      statusCounts: {
        open?: number;
        acknowledged?: number;
        snoozed?: number;
        accepted?: number;
        resolved?: number;
      };
      /** @description The rule's failing rows in the first run, to which the causes refer. */
      failed: number;
      causes: components["schemas"]["Cause"][];
      commonValue?: components["schemas"]["CommonValues"];
      commonCorrection?: components["schemas"]["CommonValues"];
    };
    Anomaly: {
      /** @description Stable across all runs that find the anomaly. */
      id: string;
      ruleset: string;
      dataset: string;
      partition: string | null;
      rule: string;
      /** @enum {string} */
      severity: "error" | "warning" | "info";
      owner: string | null;
      /** @enum {string} */
      status: "open" | "acknowledged" | "snoozed" | "accepted" | "resolved";
      /** Format: date-time */
      snoozedUntil: string | null;
      /** @description The key of the first row, as raw text. */
      key: {
        [key: string]: string | null;
      };
      /** @description The values of the first row, as raw text. */
      values: {
        [key: string]: string | null;
      };
      message: string;
      /** @description Up to 100 row numbers. Empty for a table-level anomaly. */
      rows: number[];
      members: ({
          row: number;
          line: number;
          key: {
            [key: string]: string | null;
          };
          values: {
            [key: string]: string | null;
          };
          /** @description Set when `owner_by` gives this row a different owner. */
          owner?: string;
          file?: string;
          pointer?: string;
        })[];
      /** @description The total number of rows. */
      count: number;
      /** @description The 1-based position of the first template mismatch. */
      position?: number;
      reason?: string;
      file?: string;
      pointer?: string;
      link?: string;
      suggestion?: {
        [key: string]: string | null;
      };
      /** Format: date-time */
      firstSeenAt: string;
      /** Format: date-time */
      lastSeenAt: string;
      /** @description Incremented by every event except a comment. Send it as expectedRevision. */
      revision: number;
      /** @description The rule's description. */
      description: string;
      /** @description The columns that the rule checks. */
      columns: string[];
      cost: number | null;
      /** @description Whether the owner was assigned manually. */
      assigned: boolean;
      /** @description The intended owner, while that owner is not registered. */
      awaitedOwner: string | null;
      /** @description No reminders are sent: no run can resolve it, or its partition is past. */
      tellOnce: boolean;
      /** @description The run that supplied the values and row numbers. */
      runId: string | null;
      /** Format: date-time */
      reopenedAt: string | null;
      /** Format: date-time */
      resolvedAt: string | null;
      /**
       * @description The reason for the resolution. Null while unresolved.
       * @enum {string|null}
       */
      resolution: "fixed" | "row_deleted" | "value_missing" | "rule_changed" | "key_changed" | "rule_removed" | "partition_closed" | "recovered" | null;
    };
    AnomalyWithEvents: {
      /** @description Stable across all runs that find the anomaly. */
      id: string;
      ruleset: string;
      dataset: string;
      partition: string | null;
      rule: string;
      /** @enum {string} */
      severity: "error" | "warning" | "info";
      owner: string | null;
      /** @enum {string} */
      status: "open" | "acknowledged" | "snoozed" | "accepted" | "resolved";
      /** Format: date-time */
      snoozedUntil: string | null;
      /** @description The key of the first row, as raw text. */
      key: {
        [key: string]: string | null;
      };
      /** @description The values of the first row, as raw text. */
      values: {
        [key: string]: string | null;
      };
      message: string;
      /** @description Up to 100 row numbers. Empty for a table-level anomaly. */
      rows: number[];
      members: ({
          row: number;
          line: number;
          key: {
            [key: string]: string | null;
          };
          values: {
            [key: string]: string | null;
          };
          /** @description Set when `owner_by` gives this row a different owner. */
          owner?: string;
          file?: string;
          pointer?: string;
        })[];
      /** @description The total number of rows. */
      count: number;
      /** @description The 1-based position of the first template mismatch. */
      position?: number;
      reason?: string;
      file?: string;
      pointer?: string;
      link?: string;
      suggestion?: {
        [key: string]: string | null;
      };
      /** Format: date-time */
      firstSeenAt: string;
      /** Format: date-time */
      lastSeenAt: string;
      /** @description Incremented by every event except a comment. Send it as expectedRevision. */
      revision: number;
      /** @description The rule's description. */
      description: string;
      /** @description The columns that the rule checks. */
      columns: string[];
      cost: number | null;
      /** @description Whether the owner was assigned manually. */
      assigned: boolean;
      /** @description The intended owner, while that owner is not registered. */
      awaitedOwner: string | null;
      /** @description No reminders are sent: no run can resolve it, or its partition is past. */
      tellOnce: boolean;
      /** @description The run that supplied the values and row numbers. */
      runId: string | null;
      /** Format: date-time */
      reopenedAt: string | null;
      /** Format: date-time */
      resolvedAt: string | null;
      /**
       * @description The reason for the resolution. Null while unresolved.
       * @enum {string|null}
       */
      resolution: "fixed" | "row_deleted" | "value_missing" | "rule_changed" | "key_changed" | "rule_removed" | "partition_closed" | "recovered" | null;
      /** @description Oldest first. */
      events: components["schemas"]["AnomalyEvent"][];
    };
    AnomalyEvent: {
      /** @enum {string} */
      type: "opened" | "changed" | "rerouted" | "resolved" | "reopened" | "acknowledged" | "snoozed" | "snooze_ended" | "accepted" | "assigned" | "commented" | "undone";
      /** Format: date-time */
      at: string;
      actor: string;
      actorId: string;
      runId: string | null;
      reason: string | null;
      note: string | null;
      /**
       * @description The status after the event, as are owner and snoozedUntil.
       * @enum {string}
       */
      status: "open" | "acknowledged" | "snoozed" | "accepted" | "resolved";
      /** Format: date-time */
      snoozedUntil: string | null;
      owner: string | null;
    };
    FeedEvent: {
      /** @description Unique to the event. As a cursor, it continues after the event. */
      id: string;
      anomalyId: string;
      /** @enum {string} */
      type: "opened" | "changed" | "rerouted" | "resolved" | "reopened" | "acknowledged" | "snoozed" | "snooze_ended" | "accepted" | "assigned" | "commented" | "undone";
      /** Format: date-time */
      at: string;
      actor: string;
      actorId: string;
      runId: string | null;
      reason: string | null;
      note: string | null;
      /**
       * @description The status after the event, as are owner and snoozedUntil.
       * @enum {string}
       */
      status: "open" | "acknowledged" | "snoozed" | "accepted" | "resolved";
      /** Format: date-time */
      snoozedUntil: string | null;
      owner: string | null;
      ruleset: string;
      dataset: string;
      partition: string | null;
      rule: string;
      /** @enum {string} */
      severity: "error" | "warning" | "info";
      /** @description The key of the first row, as raw text. */
      key: {
        [key: string]: string | null;
      };
    };
    ActResult: {
      matched: number;
      changed: number;
      /** @description Anomalies that were already in that state, or had nothing to undo. */
      unchanged: number;
      /** @description Anomalies that were skipped because they are resolved. */
      resolved: number;
      /** @description Anomalies that were skipped because they changed after unchangedSince. */
      conflicts: number;
    };
    AnomalyFilter: {
      ruleset?: string[];
      dataset?: string[];
      partition?: string[];
      rule?: string[];
      /** @description A column that the rule judges. */
      column?: string[];
      /** @description With the owners below it. */
      owner?: string[];
      /** @description False leaves out the owners below. */
      below?: boolean | string;
      severity?: ("error" | "warning" | "info")[];
      id?: string[];
      incident?: string[];
      status?: ("open" | "acknowledged" | "snoozed" | "accepted" | "resolved")[];
      /** @description A value in the key of any of its members, or column=value. Several must all match. */
      key?: string[];
      /** @description From this time or day on. */
      firstSeenFrom?: string;
      /** @description Before this time, or to the end of this day. */
      firstSeenTo?: string;
      /** @description From this time or day on. */
      lastSeenFrom?: string;
      /** @description Before this time, or to the end of this day. */
      lastSeenTo?: string;
      /** @description From this time or day on. */
      resolvedFrom?: string;
      /** @description Before this time, or to the end of this day. */
      resolvedTo?: string;
      /**
       * Format: date
       * @description It was open, acknowledged or snoozed at some time on this day, in UTC.
       */
      openOn?: string;
    };
    Recheck: {
      /**
       * @description `not_run`: the data was uploaded, or the rule needs a full run.
       * @enum {string}
       */
      outcome: "resolved" | "still_failing" | "inconclusive" | "not_run";
      /** @description The outcome, in words for the anomaly's owner. */
      detail: string;
      /** Format: uuid */
      runId: string | null;
      /**
       * Format: date-time
       * @description The end of the dataset's last run, apart from rechecks.
       */
      lastCheckedAt: string | null;
      /**
       * Format: date-time
       * @description From its schedule, else from the interval between its last runs.
       */
      nextDueAt: string | null;
    };
    RuleSnooze: {
      ruleset: string;
      rule: string;
      /** Format: date-time */
      until: string;
      note: string | null;
      actor: string;
      actorId: string;
      /** Format: date-time */
      createdAt: string;
    };
    /**
     * @example {
     *   "until": "2099-03-01",
     *   "note": "Waiting for the vendor's patch."
     * }
     */
    RuleSnoozeRequest: {
      until: string;
      /** @description Stored with the event. */
      note?: string | null;
    };
    ClosedPartition: {
      /** @description The anomalies that this call resolved. */
      resolved: number;
    };
    MonitorSeries: {
      id: string;
      ruleset: string;
      dataset: string;
      partition: string | null;
      rule: string;
      /** @enum {string} */
      metric: "row_count" | "freshness" | "schema" | "missing_ratio" | "category_ratio" | "mean" | "spread" | "distinct_count";
      column: string | null;
      segment: ({
        [key: string]: string | null;
      }) | null;
      category: string | null;
      title: string;
      /**
       * @description Null where each run is one observation.
       * @enum {string|null}
       */
      period: "hour" | "day" | "week" | null;
      /** @description What the latest range was learned from. */
      basis: string | null;
      /** @description Its current alert. */
      anomalyId: string | null;
      /** @description Oldest first. */
      observations: ({
          /**
           * Format: date-time
           * @description The run's `asOf` or its own time, or the start of the period.
           */
          at: string;
          /** @description A ratio is from 0 to 1, and `freshness` is in seconds. */
          value: number;
          expected: number | null;
          /** @description Null while the monitor is learning, and on a holiday. */
          low: number | null;
          high: number | null;
          /**
           * @description `adopted` is an outlier that has become the new level.
           * @enum {string}
           */
          status: "learning" | "holiday" | "expected" | "outlier" | "adopted";
        })[];
    };
    Figures: {
      from: string;
      to: string;
      total: {
        /** @description Open, acknowledged or snoozed. */
        outstanding: number;
        /** @description The total cost of the outstanding anomalies. */
        cost: number;
        new: number;
        reopened: number;
        resolved: number;
        /** @description The mean time from opening, or the last reopening, to resolution. */
        meanSecondsToFix: number | null;
        open: number;
        acknowledged: number;
        snoozed: number;
        accepted: number;
        /** @description The mean time since the outstanding anomalies were first seen. */
        meanAgeSeconds: number | null;
        /** Format: date-time */
        oldestFirstSeenAt: string | null;
      };
      items: ({
          rule?: string | null;
          owner?: string | null;
          ruleset?: string | null;
          dataset?: string | null;
          partition?: string | null;
          severity?: string | null;
          /** @description Open, acknowledged or snoozed. */
          outstanding: number;
          /** @description The total cost of the outstanding anomalies. */
          cost: number;
          new: number;
          reopened: number;
          resolved: number;
          /** @description The mean time from opening, or the last reopening, to resolution. */
          meanSecondsToFix: number | null;
          open: number;
          acknowledged: number;
          snoozed: number;
          accepted: number;
          /** @description The mean time since the outstanding anomalies were first seen. */
          meanAgeSeconds: number | null;
          /** Format: date-time */
          oldestFirstSeenAt: string | null;
        })[];
    };
    DayFigures: {
      day: string;
      rule?: string | null;
      owner?: string | null;
      ruleset?: string | null;
      dataset?: string | null;
      partition?: string | null;
      severity?: string | null;
      /** @description Open, acknowledged or snoozed. */
      outstanding: number;
      /** @description The total cost of the outstanding anomalies. */
      cost: number;
      new: number;
      reopened: number;
      resolved: number;
      /** @description The mean time from opening, or the last reopening, to resolution. */
      meanSecondsToFix: number | null;
    };
    Trust: {
      dataset: string;
      /** @description True if neither the requested data nor the whole table has an outstanding anomaly. */
      trusted: boolean;
      /** @description The last runs. */
      checks: {
          ruleset: string;
          runId: string;
          /** Format: date-time */
          at: string;
        }[];
      /** @description Rules with anomalies that affect every row. */
      wholeTable: string[];
      columns: ({
          name: string;
          /** @enum {string} */
          severity: "error" | "warning" | "info";
          anomalies: number;
          rules: string[];
        })[];
      keys: {
        items: ({
            anomaly: string;
            rule: string;
            /** @enum {string} */
            severity: "error" | "warning" | "info";
            columns: string[];
            keys: ({
                [key: string]: string | null;
              })[];
            count: number;
          })[];
        nextCursor: string | null;
      };
    };
    Dataset: {
      name: string;
      ruleset: string;
      /**
       * Format: date-time
       * @description When its last tracked run succeeded.
       */
      lastCheckedAt: string | null;
      /** @description That run. Null for a key that is limited to some owners. */
      lastRun: ({
        id: string;
        /** @enum {string} */
        verdict: "pass" | "warn" | "fail";
        rowCount: number;
      }) | null;
      /** @description Open, acknowledged or snoozed. */
      outstanding: number;
      open: number;
      acknowledged: number;
      snoozed: number;
      accepted: number;
      /** @description The partitions that have outstanding anomalies. */
      partitions: string[];
    };
    Owner: {
      id: string;
      name: string;
      parent: string | null;
      slack?: {
        /** @description Where digests go: a channel's id or name, or a member id. */
        channel?: string;
        /** @description People who may see and act from anywhere in Slack. */
        users?: string[];
        /** @description A user group whose members may too. */
        group?: string;
      };
      email?: string[];
      /** @description UTC unless given. */
      timezone?: string;
      cadence?: {
        /** @description When digests go out, in the owner's time zone. 08:00 unless given. */
        at?: string;
        /**
         * @description The day of weekly digests. Monday unless given.
         * @enum {string}
         */
        weekday?: "monday" | "tuesday" | "wednesday" | "thursday" | "friday" | "saturday" | "sunday";
        /**
         * @description Daily unless given.
         * @enum {string}
         */
        error?: "immediate" | "daily" | "weekly" | "never";
        /**
         * @description Weekly unless given.
         * @enum {string}
         */
        warning?: "immediate" | "daily" | "weekly" | "never";
        /**
         * @description Weekly unless given.
         * @enum {string}
         */
        info?: "immediate" | "daily" | "weekly" | "never";
        /**
         * @description A summary of the owners below. Never unless given.
         * @enum {string}
         */
        summary?: "daily" | "weekly" | "never";
        /** @description By `ruleset/rule` or by `ruleset`. These come before the severity. */
        rules?: {
          [key: string]: "immediate" | "daily" | "weekly" | "never";
        };
      };
      /** @description What stays untouched this long goes up to the parent. 14 unless given; null for never. */
      escalateAfterDays?: number | null;
      /** @description What stays acknowledged and unfixed this long is in a digest again. 14 unless given; null for never. */
      remindAfterDays?: number | null;
      /** Format: date-time */
      updatedAt: string;
    };
    Sent: {
      /** @description Their state after one attempt. Empty if the digest was empty. */
      deliveries: components["schemas"]["Delivery"][];
    };
    Delivery: {
      id: string;
      /** @enum {string} */
      kind: "slack_digest" | "slack_file" | "slack_update" | "mail_digest" | "mail_retry" | "webhook";
      /** @description The id of an owner for a digest, of a digest for a file, an update or a mail retry, or of a webhook. */
      target: string;
      /** @enum {string|null} */
      occasion: "run" | "daily" | "weekly" | "asked" | null;
      message: ({
        id: string;
        /** @enum {string} */
        type: "run.finished" | "anomaly.opened" | "anomaly.changed" | "anomaly.rerouted" | "anomaly.resolved" | "anomaly.reopened" | "anomaly.acknowledged" | "anomaly.snoozed" | "anomaly.snooze_ended" | "anomaly.accepted" | "anomaly.assigned" | "anomaly.commented" | "anomaly.undone" | "incident.opened" | "incident.ended" | "incident.reopened";
        /** Format: date-time */
        timestamp: string;
        data: {
          [key: string]: unknown;
        };
      }) | null;
      /** @description For a mail_retry: the recipients that the mail server deferred. */
      envelope: {
        recipients: string[];
        messageId: string;
      } | null;
      /** @enum {string} */
      status: "pending" | "sending" | "delivered" | "failed" | "dropped";
      attempts: number;
      /** @description The error of the last attempt, or the recipients that a mail missed. */
      error: string | null;
      digestId: string | null;
      /** Format: date-time */
      createdAt: string;
      /**
       * Format: date-time
       * @description The time of the next attempt.
       */
      dueAt: string | null;
      /**
       * Format: date-time
       * @description Other deliveries of this kind to this target wait until this time.
       */
      heldUntil: string | null;
      /** Format: date-time */
      finishedAt: string | null;
    };
    DigestPreview: {
      owner: string;
      /** @enum {string} */
      medium: "slack" | "mail";
      /** @enum {string} */
      occasion: "run" | "daily" | "weekly" | "asked";
      counts: {
        new?: number;
        back?: number;
        woken?: number;
        escalated?: number;
        unfixed?: number;
        open?: number;
        fixed?: number;
        recovered?: number;
        row_deleted?: number;
        row_changed?: number;
        value_missing?: number;
        rule_changed?: number;
      };
      groups: ({
          ruleset: string;
          rule: string;
          description: string;
          /** @description The problem that the rule finds. */
          heading: string;
          /**
           * @description The role of the digest's owner for these anomalies.
           * @enum {string}
           */
          part: "owner" | "reviewer" | "parent" | "fallback" | "maintainer";
          /** @description Why their owners, or their reviewer, cannot be notified. */
          fallback?: {
            /** @enum {string} */
            cause: "no_owner" | "unregistered" | "no_address" | "undeliverable";
            reviewer: string | null;
          };
          /**
           * Format: uuid
           * @description The incident that these anomalies are part of.
           */
          incidentId?: string;
          /** @description The owners of these anomalies. */
          owners: string[];
          /** @enum {string} */
          severity: "error" | "warning" | "info";
          cost: number;
          counts: {
            new?: number;
            back?: number;
            woken?: number;
            escalated?: number;
            unfixed?: number;
            open?: number;
            fixed?: number;
            recovered?: number;
            row_deleted?: number;
            row_changed?: number;
            value_missing?: number;
            rule_changed?: number;
          };
          shown: ({
              id: string;
              /** @enum {string} */
              reason: "new" | "back" | "woken" | "escalated" | "unfixed" | "open" | "fixed" | "recovered" | "row_deleted" | "row_changed" | "value_missing" | "rule_changed";
            })[];
        })[];
      /** @description A row for each child owner, with its descendants. */
      summary: (({
          owner: string;
          name: string;
          open: number;
          acknowledged: number;
          snoozed: number;
          /** @description In the last seven days, as is resolved. */
          new: number;
          resolved: number;
          /** @description The age of the oldest outstanding anomaly. */
          oldestDays: number | null;
        })[]) | null;
      slack: {
        text: string;
        blocks: {
            [key: string]: unknown;
          }[];
      } | null;
      mail: {
        subject: string;
        text: string;
        html: string;
      } | null;
    };
    Webhook: {
      id: string;
      /** @description The rest of the URL is hidden, because it may contain a token. */
      origin: string;
      events: (("run.finished" | "anomaly.opened" | "anomaly.changed" | "anomaly.rerouted" | "anomaly.resolved" | "anomaly.reopened" | "anomaly.acknowledged" | "anomaly.snoozed" | "anomaly.snooze_ended" | "anomaly.accepted" | "anomaly.assigned" | "anomaly.commented" | "anomaly.undone" | "incident.opened" | "incident.ended" | "incident.reopened")[]) | null;
      rulesets: string[] | null;
      /** Format: date-time */
      createdAt: string;
      /**
       * Format: date-time
       * @description When the endpoint returned 410.
       */
      disabledAt: string | null;
    };
    /**
     * @example {
     *   "url": "http://127.0.0.1:8080/assay",
     *   "events": [
     *     "run.finished"
     *   ],
     *   "rulesets": [
     *     "orders"
     *   ]
     * }
     */
    WebhookRequest: {
      /** Format: uri */
      url: string;
      /** @description Defaults to all events. */
      events?: ("run.finished" | "anomaly.opened" | "anomaly.changed" | "anomaly.rerouted" | "anomaly.resolved" | "anomaly.reopened" | "anomaly.acknowledged" | "anomaly.snoozed" | "anomaly.snooze_ended" | "anomaly.accepted" | "anomaly.assigned" | "anomaly.commented" | "anomaly.undone" | "incident.opened" | "incident.ended" | "incident.reopened")[];
      /** @description Defaults to all rulesets. */
      rulesets?: string[];
    };
    Key: {
      /** Format: uuid */
      id: string;
      name: string;
      /** @description The key's last four characters. */
      hint: string;
      roles: ("submit" | "read" | "triage" | "author" | "admin")[];
      rulesets: string[] | null;
      owners: string[] | null;
      sources: ((string | {
          connection: string;
          table?: string;
          path?: string;
        })[]) | null;
      requestsPerSecond: number | null;
      /** Format: date-time */
      createdAt: string;
      createdBy: string;
      /** Format: date-time */
      revokedAt: string | null;
    };
    /**
     * @example {
     *   "name": "payroll loader",
     *   "roles": [
     *     "submit"
     *   ],
     *   "rulesets": [
     *     "payroll"
     *   ]
     * }
     */
    KeyRequest: {
      /** @description Recorded as the actor of the key's actions. */
      name: string;
      roles: ("submit" | "read" | "triage" | "author" | "admin")[];
      /** @description Limits the key to these rulesets. */
      rulesets?: string[] | null;
      /** @description Limits the key to these owners and those below them. */
      owners?: string[] | null;
      /** @description With `rulesets`: additional connections, tables and paths that the key can read. */
      sources?: ((string | {
          connection: string;
          table?: string;
          path?: string;
        })[]) | null;
      /** @description Overrides ASSAY_REQUESTS_PER_SECOND. */
      requestsPerSecond?: number | null;
    };
    /**
     * @example {
     *   "status": "ok"
     * }
     */
    Health: {
      /** @enum {string} */
      status: "ok";
    };
  };
  responses: never;
  parameters: {
  };
  requestBodies: never;
  headers: never;
  pathItems: never;
}

export type $defs = Record<string, never>;

export type external = Record<string, never>;

export interface operations {

  /**
   * Check a file
   * @description The body is the file itself, or multipart with a part `data` and one for each table. Give a parameter as `param.NAME=VALUE`, and rename a column with `mapping.THEIRS=OURS`.
   */
  runFile: {
    parameters: {
      query?: {
        /** @description What the rows belong to. Anomalies are followed within one dataset. */
        dataset?: string;
        /** @description Whether the rows are the whole dataset, so that absence resolves. */
        coverage?: "full" | "partial";
        /** @description Sets $today and $now. */
        asOf?: string;
        /** @description A ruleset version to use instead of the active one. */
        version?: number;
        /** @description Runs only the rules with one of these, separated by commas. */
        tags?: string | string[];
        /** @description Adds each row's verdict and reasons. */
        include?: "rows" | "rows"[];
        /** @description Hours to retain the output, up to ASSAY_OUTPUT_HOURS. */
        keepHours?: number;
        /** @description The size of the first page of findings. */
        limit?: number;
        /** @description False stores the run but opens no anomaly. It is the default for a draft. */
        track?: "true" | "false" | "";
        /** @description Returns the full result and stores nothing. */
        dryRun?: "true" | "false" | "";
        /** @description Retains the input, so that the flagged rows can be downloaded. */
        output?: "true" | "false" | "";
        /** @description Saves the ruleset's outputs on their connections. */
        save?: "true" | "false" | "";
        /** @description Outranks the ruleset's, the file name and the content type. */
        format?: "csv" | "tsv" | "json" | "ndjson" | "parquet" | "xlsx" | "fixed";
        charset?: string;
      };
      header?: {
        /** @description A retry with the same key returns the same run. */
        "idempotency-key"?: string;
        /** @description `respond-async` returns 202 immediately, `wait=N` after N seconds. */
        prefer?: string;
      };
      path: {
        id: string;
      };
    };
    requestBody: {
      content: {
        /**
         * @example sku,price
         * A-100,12.50
         * A-101,-3
         */
        "text/csv": string;
        "application/octet-stream": Blob;
        "multipart/form-data": {
          /** Format: binary */
          data: Blob;
          /** @description Other tables: prices.csv is the table prices. */
          "tables[]"?: Blob[];
          [key: string]: unknown;
        };
      };
    };
    responses: {
      /** @description The finished run, whatever its verdict. */
      200: {
        headers: {
          /** @description `true` if an earlier request started the run. */
          "idempotent-replayed"?: string;
        };
        content: {
          "application/json": components["schemas"]["Run"];
        };
      };
      /** @description The run continues as a job, with its input stored. Location has its URL. */
      202: {
        headers: {
          /** @description `true` if an earlier request started the run. */
          "idempotent-replayed"?: string;
        };
        content: {
          "application/json": components["schemas"]["Run"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List runs, newest first */
  listRuns: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
        ruleset?: string;
        dataset?: string;
        schedule?: string;
        status?: "queued" | "running" | "succeeded" | "failed" | "cancelled";
        verdict?: "pass" | "warn" | "fail";
        since?: string;
        before?: string;
      };
    };
    responses: {
      /** @description Runs. A submit-only key sees only its own. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["RunSummary"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Check rows, or a source
   * @description With neither, the ruleset's own source is read. Options may also be in the query. Give a parameter as `param.NAME=VALUE`, and rename a column with `mapping.THEIRS=OURS`.
   */
  createRun: {
    parameters: {
      query?: {
        /** @description What the rows belong to. Anomalies are followed within one dataset. */
        dataset?: string;
        /** @description Whether the rows are the whole dataset, so that absence resolves. */
        coverage?: "full" | "partial";
        /** @description Sets $today and $now. */
        asOf?: string;
        /** @description A ruleset version to use instead of the active one. */
        version?: number;
        /** @description Runs only the rules with one of these, separated by commas. */
        tags?: string | string[];
        /** @description Adds each row's verdict and reasons. */
        include?: "rows" | "rows"[];
        /** @description Hours to retain the output, up to ASSAY_OUTPUT_HOURS. */
        keepHours?: number;
        /** @description The size of the first page of findings. */
        limit?: number;
        /** @description False stores the run but opens no anomaly. It is the default for a draft. */
        track?: "true" | "false" | "";
        /** @description Returns the full result and stores nothing. */
        dryRun?: "true" | "false" | "";
        /** @description Retains the input, so that the flagged rows can be downloaded. */
        output?: "true" | "false" | "";
        /** @description Saves the ruleset's outputs on their connections. */
        save?: "true" | "false" | "";
      };
      header?: {
        /** @description A retry with the same key returns the same run. */
        "idempotency-key"?: string;
        /** @description `respond-async` returns 202 immediately, `wait=N` after N seconds. */
        prefer?: string;
      };
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["RunRequest"];
      };
    };
    responses: {
      /** @description The finished run, whatever its verdict. */
      200: {
        headers: {
          /** @description `true` if an earlier request started the run. */
          "idempotent-replayed"?: string;
        };
        content: {
          "application/json": components["schemas"]["Run"];
        };
      };
      /** @description The run continues as a job, with its input stored. Location has its URL. */
      202: {
        headers: {
          /** @description `true` if an earlier request started the run. */
          "idempotent-replayed"?: string;
        };
        content: {
          "application/json": components["schemas"]["Run"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Get a run */
  getRun: {
    parameters: {
      query?: {
        limit?: number;
        /** @description Adds each row's verdict and reasons. */
        include?: "rows" | "rows"[];
      };
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The run, with the first page of its findings. */
      200: {
        content: {
          "application/json": components["schemas"]["Run"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List a run's findings as they were when it finished */
  listRunAnomalies: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
      };
      path: {
        id: string;
      };
    };
    responses: {
      /** @description Table-level findings first, then by row. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["RunAnomaly"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Begin a dataset that is sent in parts
   * @description It takes the options of a run, in the body or the query. An upload expires after a day.
   */
  createUpload: {
    parameters: {
      query?: {
        /** @description What the rows belong to. Anomalies are followed within one dataset. */
        dataset?: string;
        /** @description Whether the rows are the whole dataset, so that absence resolves. */
        coverage?: "full" | "partial";
        /** @description Sets $today and $now. */
        asOf?: string;
        /** @description A ruleset version to use instead of the active one. */
        version?: number;
        /** @description Runs only the rules with one of these, separated by commas. */
        tags?: string | string[];
        /** @description Adds each row's verdict and reasons. */
        include?: "rows" | "rows"[];
        /** @description Hours to retain the output, up to ASSAY_OUTPUT_HOURS. */
        keepHours?: number;
        /** @description The size of the first page of findings. */
        limit?: number;
        /** @description False stores the run but opens no anomaly. It is the default for a draft. */
        track?: "true" | "false" | "";
        /** @description Returns the full result and stores nothing. */
        dryRun?: "true" | "false" | "";
        /** @description Retains the input, so that the flagged rows can be downloaded. */
        output?: "true" | "false" | "";
        /** @description Saves the ruleset's outputs on their connections. */
        save?: "true" | "false" | "";
        /** @description Outranks the ruleset's, the file name and the content type. */
        format?: "csv" | "tsv" | "json" | "ndjson" | "parquet" | "xlsx" | "fixed";
        charset?: string;
      };
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["UploadRequest"];
      };
    };
    responses: {
      /** @description The upload, which has no parts yet. */
      201: {
        content: {
          "application/json": components["schemas"]["Upload"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Store or replace a part
   * @description Each part is a whole file in any format, with its own header. Parts are numbered from 1.
   */
  putUploadPart: {
    parameters: {
      path: {
        id: string;
        n: number;
      };
    };
    requestBody: {
      content: {
        /**
         * @example sku,price
         * A-100,12.50
         */
        "text/csv": string;
        "application/json": object[];
        "application/octet-stream": Blob;
        "multipart/form-data": {
          /** Format: binary */
          data: Blob;
        };
      };
    };
    responses: {
      /** @description The part is stored durably. */
      200: {
        content: {
          "application/json": components["schemas"]["UploadPart"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Check the parts as one dataset
   * @description A repeated request returns the same run. After a failed run, parts can be replaced and run again.
   */
  runUpload: {
    parameters: {
      header?: {
        /** @description `respond-async` returns 202 immediately, `wait=N` after N seconds. */
        prefer?: string;
      };
      path: {
        id: string;
      };
    };
    requestBody: {
      content: {
        "application/json": {
          partCount: number;
        };
      };
    };
    responses: {
      /** @description The finished run, whatever its verdict. */
      200: {
        headers: {
          /** @description `true` if an earlier request started the run. */
          "idempotent-replayed"?: string;
        };
        content: {
          "application/json": components["schemas"]["Run"];
        };
      };
      /** @description The run continues as a job, with its input stored. Location has its URL. */
      202: {
        headers: {
          /** @description `true` if an earlier request started the run. */
          "idempotent-replayed"?: string;
        };
        content: {
          "application/json": components["schemas"]["Run"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Get an upload and its parts */
  getUpload: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The upload. */
      200: {
        content: {
          "application/json": components["schemas"]["Upload"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Discard an upload */
  deleteUpload: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The upload has expired, and its parts are deleted. */
      204: {
        content: never;
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Download a run's rows, flagged
   * @description Requires a run submitted with `output=true`, and the submitting key or the admin role.
   */
  getRunOutput: {
    parameters: {
      query?: {
        /** @description By default all. A row is invalid when it fails a rule of severity error. */
        rows?: "all" | "valid" | "invalid";
        /** @description Defaults to csv, or to the format of the named output. */
        format?: "csv" | "fixed" | "ndjson" | "parquet" | "xlsx";
        /** @description Additional columns, separated by commas: row, as_of, rules, branches, parts. */
        include?: string | string[];
        /** @description Applies the rules' `fix`, with each original beside its column. */
        fix?: "true" | "false" | "";
        /** @description Formats columns with their `output_template`. */
        templates?: "true" | "false" | "";
        /** @description CSV only: does not escape text that a spreadsheet would evaluate as a formula. It is the default for valid rows. */
        exact?: "true" | "false" | "";
        /** @description One of the ruleset's `outputs`. It sets every option except `format` and `exact`. */
        name?: string;
      };
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The input's rows in order, with `_status` and `_reasons`. */
      200: {
        content: {
          "text/csv": Blob;
          "text/plain": Blob;
          "application/x-ndjson": Blob;
          "application/vnd.apache.parquet": Blob;
          "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": Blob;
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Delete the input that a run retained for its output */
  deleteRunOutput: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The input was deleted. */
      204: {
        content: never;
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Cancel a run
   * @description No anomaly changes. Cancelling a run that another key submitted requires the author role.
   */
  cancelRun: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The cancelled run. */
      200: {
        content: {
          "application/json": components["schemas"]["RunSummary"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Stream a run's progress */
  watchRun: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description `progress` events, then `end` with the run. Reconnect if the stream closes without `end`. */
      200: {
        content: {
          "text/event-stream": string;
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Get a schedule */
  getSchedule: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The schedule. */
      200: {
        content: {
          "application/json": components["schemas"]["Schedule"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Create or replace a schedule */
  putSchedule: {
    parameters: {
      path: {
        id: string;
      };
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["ScheduleRequest"];
      };
    };
    responses: {
      /** @description The schedule. */
      200: {
        content: {
          "application/json": components["schemas"]["SavedSchedule"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Delete a schedule */
  deleteSchedule: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The schedule was deleted. Its runs and anomalies are retained. */
      204: {
        content: never;
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List schedules */
  listSchedules: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
        ruleset?: string;
      };
    };
    responses: {
      /** @description Schedules, ordered by id. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Schedule"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Run a schedule now */
  runSchedule: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The queued run. Location has its URL. */
      202: {
        content: {
          "application/json": components["schemas"]["RunSummary"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Get a ruleset with its text */
  getRuleset: {
    parameters: {
      query?: {
        version?: number;
      };
      path: {
        id: string;
      };
    };
    responses: {
      /** @description By default the active version, else the latest draft. */
      200: {
        content: {
          "application/json": components["schemas"]["Version"] & {
            text: string;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Publish a new version of a ruleset
   * @description Text that equals the latest version creates no new version.
   */
  publishRuleset: {
    parameters: {
      query?: {
        /** @description Stores the version without activating it. */
        draft?: "true" | "false" | "";
      };
      path: {
        id: string;
      };
    };
    requestBody: {
      content: {
        /**
         * @example key: [sku]
         * columns:
         *   sku: { required: true, unique: true }
         *   price: { type: decimal, min: 0 }
         */
        "application/yaml": string;
        "application/json": unknown;
      };
    };
    responses: {
      /** @description The version. */
      200: {
        content: {
          "application/json": components["schemas"]["PublishedVersion"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Remove a ruleset with all its versions
   * @description Returns 409, with `usedBy`, if the document is in use.
   */
  removeRuleset: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The document was removed. */
      204: {
        content: never;
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List rulesets by id */
  listRulesets: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
      };
    };
    responses: {
      /** @description The active version of each, or else its latest draft. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Version"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List a ruleset's versions, newest first */
  listRulesetVersions: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
      };
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The versions. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Version"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Activate a draft of a ruleset, or roll back */
  activateRuleset: {
    parameters: {
      path: {
        id: string;
        version: number;
      };
    };
    responses: {
      /** @description The version that is now active. */
      200: {
        content: {
          "application/json": components["schemas"]["PublishedVersion"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Compare two versions of a ruleset */
  diffRuleset: {
    parameters: {
      query?: {
        /** @description Defaults to the active version or, if that is `to`, the previous version. */
        from?: number | null;
        /** @description By default the latest version. */
        to?: number;
      };
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The lines that differ. */
      200: {
        content: {
          "application/json": components["schemas"]["Diff"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Get a lookup with its text */
  getLookup: {
    parameters: {
      query?: {
        version?: number;
      };
      path: {
        id: string;
      };
    };
    responses: {
      /** @description By default the active version, else the latest draft. */
      200: {
        content: {
          "application/json": components["schemas"]["Version"] & {
            text: string;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Publish a new version of a lookup
   * @description Text that equals the latest version creates no new version.
   */
  publishLookup: {
    parameters: {
      query?: {
        /** @description Stores the version without activating it. */
        draft?: "true" | "false" | "";
      };
      path: {
        id: string;
      };
    };
    requestBody: {
      content: {
        /**
         * @example code,name
         * N,North
         * S,South
         */
        "text/csv": string;
        "application/json": unknown;
      };
    };
    responses: {
      /** @description The version. */
      200: {
        content: {
          "application/json": components["schemas"]["PublishedVersion"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Remove a lookup with all its versions
   * @description Returns 409, with `usedBy`, if the document is in use.
   */
  removeLookup: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The document was removed. */
      204: {
        content: never;
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List lookups by id */
  listLookups: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
      };
    };
    responses: {
      /** @description The active version of each, or else its latest draft. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Version"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List a lookup's versions, newest first */
  listLookupVersions: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
      };
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The versions. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Version"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Activate a draft of a lookup, or roll back */
  activateLookup: {
    parameters: {
      path: {
        id: string;
        version: number;
      };
    };
    responses: {
      /** @description The version that is now active. */
      200: {
        content: {
          "application/json": components["schemas"]["PublishedVersion"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Compare two versions of a lookup */
  diffLookup: {
    parameters: {
      query?: {
        /** @description Defaults to the active version or, if that is `to`, the previous version. */
        from?: number | null;
        /** @description By default the latest version. */
        to?: number;
      };
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The lines that differ. */
      200: {
        content: {
          "application/json": components["schemas"]["Diff"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Get a template with its text */
  getTemplate: {
    parameters: {
      query?: {
        version?: number;
      };
      path: {
        id: string;
      };
    };
    responses: {
      /** @description By default the active version, else the latest draft. */
      200: {
        content: {
          "application/json": components["schemas"]["Version"] & {
            text: string;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Publish a new version of a template
   * @description Text that equals the latest version creates no new version.
   */
  publishTemplate: {
    parameters: {
      query?: {
        /** @description Stores the version without activating it. */
        draft?: "true" | "false" | "";
      };
      path: {
        id: string;
      };
    };
    requestBody: {
      content: {
        /** @example template: "INV-%Y-%4i" */
        "application/yaml": string;
        "application/json": unknown;
      };
    };
    responses: {
      /** @description The version. */
      200: {
        content: {
          "application/json": components["schemas"]["PublishedVersion"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Remove a template with all its versions
   * @description Returns 409, with `usedBy`, if the document is in use.
   */
  removeTemplate: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The document was removed. */
      204: {
        content: never;
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List templates by id */
  listTemplates: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
      };
    };
    responses: {
      /** @description The active version of each, or else its latest draft. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Version"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List a template's versions, newest first */
  listTemplateVersions: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
      };
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The versions. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Version"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Activate a draft of a template, or roll back */
  activateTemplate: {
    parameters: {
      path: {
        id: string;
        version: number;
      };
    };
    responses: {
      /** @description The version that is now active. */
      200: {
        content: {
          "application/json": components["schemas"]["PublishedVersion"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Compare two versions of a template */
  diffTemplate: {
    parameters: {
      query?: {
        /** @description Defaults to the active version or, if that is `to`, the previous version. */
        from?: number | null;
        /** @description By default the latest version. */
        to?: number;
      };
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The lines that differ. */
      200: {
        content: {
          "application/json": components["schemas"]["Diff"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Publish rulesets, lookups, templates, owners and schedules in one transaction
   * @description If any entry is rejected, nothing changes, and the problem's `errors` has a `PublicationError` for each such entry. An owner requires the admin role, and must follow its parent.
   */
  publishEntries: {
    requestBody: {
      content: {
        /**
         * @example {
         *   "entries": [
         *     {
         *       "kind": "ruleset",
         *       "id": "prices",
         *       "content": "key: [sku]\ncolumns:\n  sku: { required: true, unique: true }\n  price: { type: decimal, min: 0 }\n"
         *     }
         *   ]
         * }
         */
        "application/json": components["schemas"]["PublicationRequest"];
      };
    };
    responses: {
      /** @description A result for each entry, in order. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["PublishedEntry"][];
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Try a draft on a file
   * @description Checks the data under the active version and under `version`, by default the latest, and stores nothing. To try a draft of a dependency, add `lookup.ID=VERSION`, `template.ID=…` or `ruleset.ID=…`.
   */
  tryOnFile: {
    parameters: {
      query?: {
        /** @description A ruleset version to use instead of the active one. */
        version?: number;
        /** @description What the rows belong to. Anomalies are followed within one dataset. */
        dataset?: string;
        /** @description Sets $today and $now. */
        asOf?: string;
        /** @description Runs only the rules with one of these, separated by commas. */
        tags?: string | string[];
        /** @description The size of the first page of findings. */
        limit?: number;
        /** @description Outranks the ruleset's, the file name and the content type. */
        format?: "csv" | "tsv" | "json" | "ndjson" | "parquet" | "xlsx" | "fixed";
        charset?: string;
      };
      path: {
        id: string;
      };
    };
    requestBody: {
      content: {
        /**
         * @example sku,price
         * A-100,12.50
         * A-101,-3
         */
        "text/csv": string;
        "application/octet-stream": Blob;
        "multipart/form-data": {
          /** Format: binary */
          data: Blob;
          /** @description Other tables: prices.csv is the table prices. */
          "tables[]"?: Blob[];
          [key: string]: unknown;
        };
      };
    };
    responses: {
      /** @description What would change. */
      200: {
        content: {
          "application/json": components["schemas"]["Trial"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Try a draft on rows, or a source
   * @description Checks the data under the active version and under `version`, by default the latest, and stores nothing. To try a draft of a dependency, add `lookup.ID=VERSION`, `template.ID=…` or `ruleset.ID=…`.
   */
  createTrial: {
    parameters: {
      query?: {
        /** @description A ruleset version to use instead of the active one. */
        version?: number;
        /** @description What the rows belong to. Anomalies are followed within one dataset. */
        dataset?: string;
        /** @description Sets $today and $now. */
        asOf?: string;
        /** @description Runs only the rules with one of these, separated by commas. */
        tags?: string | string[];
        /** @description The size of the first page of findings. */
        limit?: number;
      };
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["RunRequest"];
      };
    };
    responses: {
      /** @description What would change. */
      200: {
        content: {
          "application/json": components["schemas"]["Trial"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Search the columns of all active rulesets */
  searchDictionary: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
        /** @description Search terms. An entry must contain all of them. */
        q?: string;
        ruleset?: string;
        /** @description The owner of the column, or of one of its rules. */
        owner?: string;
        type?: "text" | "integer" | "decimal" | "float" | "boolean" | "date" | "timestamp" | "time" | "interval";
      };
    };
    responses: {
      /** @description Entries, ordered by ruleset and column position. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["DictionaryEntry"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Profile a file or a source, and draft a ruleset
   * @description The body is the file itself, multipart with a part `data`, or JSON that names a `source`.
   */
  createProfile: {
    parameters: {
      query?: {
        /** @description Outranks the ruleset's, the file name and the content type. */
        format?: "csv" | "tsv" | "json" | "ndjson" | "parquet" | "xlsx" | "fixed";
        charset?: string;
        /** @description Supplies the input options and the sensitive columns. */
        ruleset?: string;
        /** @description False: the columns are named column 1, column 2 and so on. */
        header?: "true" | "false" | "";
        delimiter?: string;
        sheet?: string;
      };
    };
    requestBody: {
      content: {
        /**
         * @example sku,price
         * A-100,12.50
         * A-101,3
         */
        "text/csv": string;
        "application/octet-stream": Blob;
        "multipart/form-data": {
          /** Format: binary */
          data: Blob;
        };
        "application/json": components["schemas"]["ProfileRequest"];
      };
    };
    responses: {
      /** @description The profile. Nothing is stored. */
      200: {
        content: {
          "application/json": components["schemas"]["Profile"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * List the tables and views of a database, with their declared keys
   * @description A key that is limited to rulesets needs the whole connection in its `sources`.
   */
  listConnectionTables: {
    parameters: {
      query?: {
        /** @description By default, all that its URL covers. */
        schema?: string;
      };
      path: {
        /** @description The connection's name. */
        id: string;
      };
    };
    responses: {
      /** @description Every table, by name. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["CatalogTable"][];
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Translate a data contract, Table Schema, Great Expectations suite or dbt project into rulesets */
  createImport: {
    parameters: {
      query?: {
        /** @description By default, detected from the document. */
        format?: "odcs" | "frictionless" | "great-expectations" | "dbt";
        /** @description The ruleset id to use if the document has no name. */
        name?: string;
        /** @description For dbt: the connection that each ruleset reads. */
        connection?: string;
      };
    };
    requestBody: {
      content: {
        /**
         * @example fields:
         *   - { name: sku, type: string, constraints: { required: true } }
         */
        "application/yaml": string;
        "application/json": unknown;
      };
    };
    responses: {
      /** @description The rulesets, and what they leave out. Nothing is stored. */
      200: {
        content: {
          "application/json": components["schemas"]["Import"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * List incidents, newest first
   * @description To list or triage an incident's anomalies, pass its id as the anomaly filter `incident`.
   */
  listIncidents: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
        ruleset?: string[];
        dataset?: string[];
        partition?: string[];
        rule?: string[];
        /** @description With the owners below it. */
        owner?: string[];
        status?: "open" | "ended";
      };
    };
    responses: {
      /** @description The incidents. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Incident"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Get an incident */
  getIncident: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The incident. */
      200: {
        content: {
          "application/json": components["schemas"]["Incident"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * List anomalies, ordered by firstSeenAt
   * @description All statuses are listed by default. A repeated filter matches any of its values.
   */
  listAnomalies: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
        ruleset?: string[];
        dataset?: string[];
        partition?: string[];
        rule?: string[];
        /** @description A column that the rule judges. */
        column?: string[];
        /** @description With the owners below it. */
        owner?: string[];
        /** @description False leaves out the owners below. */
        below?: boolean | string;
        severity?: ("error" | "warning" | "info")[];
        id?: string[];
        incident?: string[];
        status?: ("open" | "acknowledged" | "snoozed" | "accepted" | "resolved")[];
        /** @description A value in the key of any of its members, or column=value. Several must all match. */
        key?: string[];
        /** @description From this time or day on. */
        firstSeenFrom?: string;
        /** @description Before this time, or to the end of this day. */
        firstSeenTo?: string;
        /** @description From this time or day on. */
        lastSeenFrom?: string;
        /** @description Before this time, or to the end of this day. */
        lastSeenTo?: string;
        /** @description From this time or day on. */
        resolvedFrom?: string;
        /** @description Before this time, or to the end of this day. */
        resolvedTo?: string;
        /** @description It was open, acknowledged or snoozed at some time on this day, in UTC. */
        openOn?: string;
        order?: "oldest" | "newest";
      };
    };
    responses: {
      /** @description The current state of each anomaly. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Anomaly"][];
            nextCursor: string | null;
            /**
             * Format: date-time
             * @description Send the first page's value as unchangedSince, to skip later changes.
             */
            listedAt: string;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Export all anomalies that match a filter */
  exportAnomalies: {
    parameters: {
      query?: {
        ruleset?: string[];
        dataset?: string[];
        partition?: string[];
        rule?: string[];
        /** @description A column that the rule judges. */
        column?: string[];
        /** @description With the owners below it. */
        owner?: string[];
        /** @description False leaves out the owners below. */
        below?: boolean | string;
        severity?: ("error" | "warning" | "info")[];
        id?: string[];
        incident?: string[];
        status?: ("open" | "acknowledged" | "snoozed" | "accepted" | "resolved")[];
        /** @description A value in the key of any of its members, or column=value. Several must all match. */
        key?: string[];
        /** @description From this time or day on. */
        firstSeenFrom?: string;
        /** @description Before this time, or to the end of this day. */
        firstSeenTo?: string;
        /** @description From this time or day on. */
        lastSeenFrom?: string;
        /** @description Before this time, or to the end of this day. */
        lastSeenTo?: string;
        /** @description From this time or day on. */
        resolvedFrom?: string;
        /** @description Before this time, or to the end of this day. */
        resolvedTo?: string;
        /** @description It was open, acknowledged or snoozed at some time on this day, in UTC. */
        openOn?: string;
        format?: "csv" | "ndjson" | "xlsx";
      };
    };
    responses: {
      /** @description A stream. A workbook has a summary sheet, then a sheet for each rule. */
      200: {
        content: {
          "text/csv": Blob;
          "application/x-ndjson": Blob;
          "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": Blob;
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Get an anomaly with its events */
  getAnomaly: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The anomaly. */
      200: {
        content: {
          "application/json": components["schemas"]["AnomalyWithEvents"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * List the events of all anomalies, in commit order
   * @description The anomaly filters apply to the current state of each event's anomaly.
   */
  listEvents: {
    parameters: {
      query?: {
        limit?: number;
        /** @description A resumeCursor, a nextCursor or an event's id. Only later events follow. */
        cursor?: string;
        ruleset?: string[];
        dataset?: string[];
        partition?: string[];
        rule?: string[];
        /** @description A column that the rule judges. */
        column?: string[];
        /** @description With the owners below it. */
        owner?: string[];
        /** @description False leaves out the owners below. */
        below?: boolean | string;
        severity?: ("error" | "warning" | "info")[];
        id?: string[];
        incident?: string[];
        status?: ("open" | "acknowledged" | "snoozed" | "accepted" | "resolved")[];
        /** @description A value in the key of any of its members, or column=value. Several must all match. */
        key?: string[];
        /** @description From this time or day on. */
        firstSeenFrom?: string;
        /** @description Before this time, or to the end of this day. */
        firstSeenTo?: string;
        /** @description From this time or day on. */
        lastSeenFrom?: string;
        /** @description Before this time, or to the end of this day. */
        lastSeenTo?: string;
        /** @description From this time or day on. */
        resolvedFrom?: string;
        /** @description Before this time, or to the end of this day. */
        resolvedTo?: string;
        /** @description It was open, acknowledged or snoozed at some time on this day, in UTC. */
        openOn?: string;
        type?: ("opened" | "changed" | "rerouted" | "resolved" | "reopened" | "acknowledged" | "snoozed" | "snooze_ended" | "accepted" | "assigned" | "commented" | "undone")[];
        /** @description An actor's name or id. */
        actor?: string[];
        /** @description From this time or day on. */
        from?: string;
        /** @description Before this time, or to the end of this day. */
        to?: string;
      };
    };
    responses: {
      /** @description Oldest first. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["FeedEvent"][];
            nextCursor: string | null;
            /** @description Send it later as cursor, to get each event after this page exactly once. */
            resumeCursor: string;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Export all events that match a filter */
  exportEvents: {
    parameters: {
      query?: {
        /** @description A resumeCursor, a nextCursor or an event's id. Only later events follow. */
        cursor?: string;
        ruleset?: string[];
        dataset?: string[];
        partition?: string[];
        rule?: string[];
        /** @description A column that the rule judges. */
        column?: string[];
        /** @description With the owners below it. */
        owner?: string[];
        /** @description False leaves out the owners below. */
        below?: boolean | string;
        severity?: ("error" | "warning" | "info")[];
        id?: string[];
        incident?: string[];
        status?: ("open" | "acknowledged" | "snoozed" | "accepted" | "resolved")[];
        /** @description A value in the key of any of its members, or column=value. Several must all match. */
        key?: string[];
        /** @description From this time or day on. */
        firstSeenFrom?: string;
        /** @description Before this time, or to the end of this day. */
        firstSeenTo?: string;
        /** @description From this time or day on. */
        lastSeenFrom?: string;
        /** @description Before this time, or to the end of this day. */
        lastSeenTo?: string;
        /** @description From this time or day on. */
        resolvedFrom?: string;
        /** @description Before this time, or to the end of this day. */
        resolvedTo?: string;
        /** @description It was open, acknowledged or snoozed at some time on this day, in UTC. */
        openOn?: string;
        type?: ("opened" | "changed" | "rerouted" | "resolved" | "reopened" | "acknowledged" | "snoozed" | "snooze_ended" | "accepted" | "assigned" | "commented" | "undone")[];
        /** @description An actor's name or id. */
        actor?: string[];
        /** @description From this time or day on. */
        from?: string;
        /** @description Before this time, or to the end of this day. */
        to?: string;
        format?: "csv" | "ndjson" | "xlsx";
      };
    };
    responses: {
      /** @description A stream of the events, in commit order. */
      200: {
        content: {
          "text/csv": Blob;
          "application/x-ndjson": Blob;
          "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": Blob;
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Acknowledge an anomaly
   * @description Idempotent. On a resolved anomaly, every action except comment returns 409.
   */
  acknowledgeAnomaly: {
    parameters: {
      path: {
        id: string;
      };
    };
    requestBody?: {
      content: {
        "application/json": {
          /** @description Stored with the event. */
          note?: string | null;
          /** @description The revision that the client last read. If it is stale, the response is 409. */
          expectedRevision?: number;
        };
      };
    };
    responses: {
      /** @description The updated anomaly. */
      200: {
        content: {
          "application/json": components["schemas"]["AnomalyWithEvents"] & {
            /** @description If the action changed nothing, the reason. */
            detail?: string;
          };
        };
      };
      /** @description expectedRevision is stale, the anomaly is resolved, or there is nothing to undo. */
      409: {
        content: {
          "application/problem+json": components["schemas"]["Problem"] & {
            anomaly: components["schemas"]["AnomalyWithEvents"];
            [key: string]: unknown;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Acknowledge all anomalies that match a filter */
  acknowledgeAnomalies: {
    requestBody: {
      content: {
        "application/json": {
          /** @description Stored with the event. */
          note?: string | null;
          filter: components["schemas"]["AnomalyFilter"];
          /** @description A list's listedAt. Anomalies that opened or changed later are skipped. */
          unchangedSince?: string;
        };
      };
    };
    responses: {
      /** @description The number of anomalies with each outcome. */
      200: {
        content: {
          "application/json": components["schemas"]["ActResult"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Snooze an anomaly
   * @description Idempotent. On a resolved anomaly, every action except comment returns 409.
   */
  snoozeAnomaly: {
    parameters: {
      path: {
        id: string;
      };
    };
    requestBody: {
      content: {
        "application/json": {
          /** @description Stored with the event. */
          note?: string | null;
          /** @description A time in the future. A date means its start, in UTC. */
          until: string;
          /** @description The revision that the client last read. If it is stale, the response is 409. */
          expectedRevision?: number;
        };
      };
    };
    responses: {
      /** @description The updated anomaly. */
      200: {
        content: {
          "application/json": components["schemas"]["AnomalyWithEvents"] & {
            /** @description If the action changed nothing, the reason. */
            detail?: string;
          };
        };
      };
      /** @description expectedRevision is stale, the anomaly is resolved, or there is nothing to undo. */
      409: {
        content: {
          "application/problem+json": components["schemas"]["Problem"] & {
            anomaly: components["schemas"]["AnomalyWithEvents"];
            [key: string]: unknown;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Snooze all anomalies that match a filter */
  snoozeAnomalies: {
    requestBody: {
      content: {
        "application/json": {
          /** @description Stored with the event. */
          note?: string | null;
          /** @description A time in the future. A date means its start, in UTC. */
          until: string;
          filter: components["schemas"]["AnomalyFilter"];
          /** @description A list's listedAt. Anomalies that opened or changed later are skipped. */
          unchangedSince?: string;
        };
      };
    };
    responses: {
      /** @description The number of anomalies with each outcome. */
      200: {
        content: {
          "application/json": components["schemas"]["ActResult"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Accept an anomaly
   * @description Idempotent. On a resolved anomaly, every action except comment returns 409.
   */
  acceptAnomaly: {
    parameters: {
      path: {
        id: string;
      };
    };
    requestBody?: {
      content: {
        "application/json": {
          /** @description Stored with the event. */
          note?: string | null;
          /** @description The revision that the client last read. If it is stale, the response is 409. */
          expectedRevision?: number;
        };
      };
    };
    responses: {
      /** @description The updated anomaly. */
      200: {
        content: {
          "application/json": components["schemas"]["AnomalyWithEvents"] & {
            /** @description If the action changed nothing, the reason. */
            detail?: string;
          };
        };
      };
      /** @description expectedRevision is stale, the anomaly is resolved, or there is nothing to undo. */
      409: {
        content: {
          "application/problem+json": components["schemas"]["Problem"] & {
            anomaly: components["schemas"]["AnomalyWithEvents"];
            [key: string]: unknown;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Accept all anomalies that match a filter */
  acceptAnomalies: {
    requestBody: {
      content: {
        "application/json": {
          /** @description Stored with the event. */
          note?: string | null;
          filter: components["schemas"]["AnomalyFilter"];
          /** @description A list's listedAt. Anomalies that opened or changed later are skipped. */
          unchangedSince?: string;
        };
      };
    };
    responses: {
      /** @description The number of anomalies with each outcome. */
      200: {
        content: {
          "application/json": components["schemas"]["ActResult"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Assign an anomaly
   * @description Idempotent. On a resolved anomaly, every action except comment returns 409.
   */
  assignAnomaly: {
    parameters: {
      path: {
        id: string;
      };
    };
    requestBody: {
      content: {
        "application/json": {
          /** @description Stored with the event. */
          note?: string | null;
          owner: string;
          /** @description The revision that the client last read. If it is stale, the response is 409. */
          expectedRevision?: number;
        };
      };
    };
    responses: {
      /** @description The updated anomaly. */
      200: {
        content: {
          "application/json": components["schemas"]["AnomalyWithEvents"] & {
            /** @description If the action changed nothing, the reason. */
            detail?: string;
          };
        };
      };
      /** @description expectedRevision is stale, the anomaly is resolved, or there is nothing to undo. */
      409: {
        content: {
          "application/problem+json": components["schemas"]["Problem"] & {
            anomaly: components["schemas"]["AnomalyWithEvents"];
            [key: string]: unknown;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Assign all anomalies that match a filter */
  assignAnomalies: {
    requestBody: {
      content: {
        "application/json": {
          /** @description Stored with the event. */
          note?: string | null;
          owner: string;
          filter: components["schemas"]["AnomalyFilter"];
          /** @description A list's listedAt. Anomalies that opened or changed later are skipped. */
          unchangedSince?: string;
        };
      };
    };
    responses: {
      /** @description The number of anomalies with each outcome. */
      200: {
        content: {
          "application/json": components["schemas"]["ActResult"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Comment on an anomaly
   * @description Idempotent. On a resolved anomaly, every action except comment returns 409.
   */
  commentAnomaly: {
    parameters: {
      path: {
        id: string;
      };
    };
    requestBody: {
      content: {
        "application/json": {
          /** @description Stored with the event. */
          note: string;
          /** @description The revision that the client last read. If it is stale, the response is 409. */
          expectedRevision?: number;
        };
      };
    };
    responses: {
      /** @description The updated anomaly. */
      200: {
        content: {
          "application/json": components["schemas"]["AnomalyWithEvents"] & {
            /** @description If the action changed nothing, the reason. */
            detail?: string;
          };
        };
      };
      /** @description expectedRevision is stale, the anomaly is resolved, or there is nothing to undo. */
      409: {
        content: {
          "application/problem+json": components["schemas"]["Problem"] & {
            anomaly: components["schemas"]["AnomalyWithEvents"];
            [key: string]: unknown;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Comment on all anomalies that match a filter */
  commentAnomalies: {
    requestBody: {
      content: {
        "application/json": {
          /** @description Stored with the event. */
          note: string;
          filter: components["schemas"]["AnomalyFilter"];
          /** @description A list's listedAt. Anomalies that opened or changed later are skipped. */
          unchangedSince?: string;
        };
      };
    };
    responses: {
      /** @description The number of anomalies with each outcome. */
      200: {
        content: {
          "application/json": components["schemas"]["ActResult"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Undo the caller's last action on an anomaly
   * @description Idempotent. On a resolved anomaly, every action except comment returns 409.
   */
  undoAnomaly: {
    parameters: {
      path: {
        id: string;
      };
    };
    requestBody?: {
      content: {
        "application/json": {
          /** @description Stored with the event. */
          note?: string | null;
          /** @description The revision that the client last read. If it is stale, the response is 409. */
          expectedRevision?: number;
        };
      };
    };
    responses: {
      /** @description The updated anomaly. */
      200: {
        content: {
          "application/json": components["schemas"]["AnomalyWithEvents"] & {
            /** @description If the action changed nothing, the reason. */
            detail?: string;
          };
        };
      };
      /** @description expectedRevision is stale, the anomaly is resolved, or there is nothing to undo. */
      409: {
        content: {
          "application/problem+json": components["schemas"]["Problem"] & {
            anomaly: components["schemas"]["AnomalyWithEvents"];
            [key: string]: unknown;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Undo the caller's last action on all anomalies that match a filter */
  undoAnomalies: {
    requestBody: {
      content: {
        "application/json": {
          /** @description Stored with the event. */
          note?: string | null;
          filter: components["schemas"]["AnomalyFilter"];
          /** @description A list's listedAt. Anomalies that opened or changed later are skipped. */
          unchangedSince?: string;
        };
      };
    };
    responses: {
      /** @description The number of anomalies with each outcome. */
      200: {
        content: {
          "application/json": components["schemas"]["ActResult"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Check an anomaly's rows in their source again
   * @description It returns 409 unless the ruleset has a unique key that is not sensitive.
   */
  recheckAnomaly: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The updated anomaly. */
      200: {
        content: {
          "application/json": components["schemas"]["AnomalyWithEvents"] & {
            recheck: components["schemas"]["Recheck"];
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Snooze a rule's current and future anomalies */
  snoozeRule: {
    parameters: {
      path: {
        id: string;
        rule: string;
      };
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["RuleSnoozeRequest"];
      };
    };
    responses: {
      /** @description The snooze. */
      200: {
        content: {
          "application/json": components["schemas"]["RuleSnooze"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** End a rule's snooze early */
  endRuleSnooze: {
    parameters: {
      path: {
        id: string;
        rule: string;
      };
    };
    responses: {
      /** @description The rule is not snoozed. */
      204: {
        content: never;
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List the rules that are snoozed now */
  listRuleSnoozes: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description All active snoozes, on one page. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["RuleSnooze"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Resolve a partition's remaining anomalies
   * @description Its anomalies get the reason `partition_closed`. Nobody is notified, and none counts as fixed.
   */
  closePartition: {
    parameters: {
      query?: {
        /** @description Limits the call to one dataset. */
        dataset?: string;
      };
      path: {
        id: string;
        value: string;
      };
    };
    responses: {
      /** @description The partition has no unresolved anomaly. */
      200: {
        content: {
          "application/json": components["schemas"]["ClosedPartition"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List the series that monitors track, with each observation's value and expected range */
  listMonitorSeries: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
        ruleset?: string[];
        dataset?: string;
        partition?: string;
        /** @description Only the series that this anomaly reports. */
        anomaly?: string;
      };
    };
    responses: {
      /** @description By ruleset and dataset, row count first. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["MonitorSeries"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Get current anomaly counts and the changes in a period
   * @description Groups by rule unless `by` is given.
   */
  getFigures: {
    parameters: {
      query?: {
        ruleset?: string[];
        dataset?: string[];
        partition?: string[];
        rule?: string[];
        /** @description A column that the rule judges. */
        column?: string[];
        /** @description With the owners below it. */
        owner?: string[];
        /** @description False leaves out the owners below. */
        below?: boolean | string;
        severity?: ("error" | "warning" | "info")[];
        /** @description The first day, in UTC. By default the period is 30 days. */
        from?: string;
        /** @description The last day. Defaults to today. */
        to?: string;
        /** @description One or two dimensions to group by. */
        by?: ("rule" | "owner" | "ruleset" | "dataset" | "partition" | "severity")[];
      };
    };
    responses: {
      /** @description Totals, and groups with the most outstanding first. */
      200: {
        content: {
          "application/json": components["schemas"]["Figures"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Get anomaly counts for each day of a period */
  getDailyFigures: {
    parameters: {
      query?: {
        ruleset?: string[];
        dataset?: string[];
        partition?: string[];
        rule?: string[];
        /** @description A column that the rule judges. */
        column?: string[];
        /** @description With the owners below it. */
        owner?: string[];
        /** @description False leaves out the owners below. */
        below?: boolean | string;
        severity?: ("error" | "warning" | "info")[];
        /** @description The first day, in UTC. By default the period is 30 days. */
        from?: string;
        /** @description The last day. Defaults to today. */
        to?: string;
        /** @description One or two dimensions to group by. */
        by?: ("rule" | "owner" | "ruleset" | "dataset" | "partition" | "severity")[];
      };
    };
    responses: {
      /** @description One item per day and group, with the outstanding count at the end of that day. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["DayFigures"][];
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Get the columns and keys of a dataset that have outstanding anomalies */
  getTrust: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
        ruleset?: string[];
        partition?: string[];
        /** @description A column that the rule judges. */
        column?: string[];
        /** @description A value in the key of any of its members, or column=value. Several must all match. */
        key?: string[];
        /** @description Defaults to error and warning. */
        severity?: ("error" | "warning" | "info")[];
      };
      path: {
        name: string;
      };
    };
    responses: {
      /** @description The affected data. A dataset that was never checked returns 404. */
      200: {
        content: {
          "application/json": components["schemas"]["Trust"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List datasets with their last run and their anomaly counts */
  listDatasets: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
        ruleset?: string[];
        dataset?: string[];
        /** @description With the owners below it. */
        owner?: string[];
        /** @description False leaves out the owners below. */
        below?: boolean | string;
      };
    };
    responses: {
      /** @description By name, with an item for each ruleset that checks it. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Dataset"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Get an owner */
  getOwner: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The owner. */
      200: {
        content: {
          "application/json": components["schemas"]["Owner"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Create or replace an owner */
  putOwner: {
    parameters: {
      path: {
        id: string;
      };
    };
    requestBody: {
      content: {
        "application/json": components["schemas"]["OwnerRequest"];
      };
    };
    responses: {
      /** @description The owner. */
      200: {
        content: {
          "application/json": components["schemas"]["Owner"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Delete an owner that has no child owners and no unresolved anomalies */
  deleteOwner: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The deleted owner. */
      200: {
        content: {
          "application/json": components["schemas"]["Owner"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List owners by id */
  listOwners: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
      };
    };
    responses: {
      /** @description Owners. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Owner"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Preview an owner's digest without sending it */
  previewDigest: {
    parameters: {
      query?: {
        /** @description The type of digest. `asked` ignores the owner's cadence. */
        occasion?: "run" | "daily" | "weekly" | "asked";
        /** @description The channel whose notification history is used. Defaults to the owner's first channel. */
        medium?: "slack" | "mail";
        /** @description `text` and `html` return the mail body. */
        format?: "json" | "text" | "html" | "xlsx";
      };
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The digest as it would be sent now. */
      200: {
        content: {
          "application/json": components["schemas"]["DigestPreview"];
          "text/plain": string;
          "text/html": string;
          "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": string;
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Send an owner's digest now
   * @description A failed delivery is returned with its error, and is retried if the error is transient.
   */
  sendDigest: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description One delivery for each of the owner's channels. */
      200: {
        content: {
          "application/json": components["schemas"]["Sent"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List deliveries, newest first */
  listDeliveries: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
        kind?: "slack_digest" | "slack_file" | "slack_update" | "mail_digest" | "mail_retry" | "webhook";
        status?: "pending" | "sending" | "delivered" | "failed" | "dropped";
        /** @description The id of an owner, a digest or a webhook. */
        target?: string;
      };
    };
    responses: {
      /** @description Deliveries. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Delivery"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Get a delivery */
  getDelivery: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The delivery. */
      200: {
        content: {
          "application/json": components["schemas"]["Delivery"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Send a delivery again
   * @description A webhook retains its id and body. A digest is rebuilt from those of its anomalies that are still open.
   */
  resendDelivery: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The new delivery. */
      200: {
        content: {
          "application/json": components["schemas"]["Sent"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List endpoints */
  listWebhooks: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
      };
    };
    responses: {
      /** @description Endpoints. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Webhook"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Register an endpoint */
  createWebhook: {
    requestBody: {
      content: {
        "application/json": components["schemas"]["WebhookRequest"];
      };
    };
    responses: {
      /** @description The endpoint, with its secret, which is shown only now. */
      201: {
        content: {
          "application/json": components["schemas"]["Webhook"] & {
            secret: string;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Enable an endpoint that returned 410 */
  enableWebhook: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The endpoint. */
      200: {
        content: {
          "application/json": components["schemas"]["Webhook"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Delete an endpoint */
  deleteWebhook: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The deleted endpoint. */
      200: {
        content: {
          "application/json": components["schemas"]["Webhook"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Receive a request from Slack
   * @description Events, interactions and commands. It is authenticated by Slack's signature instead of a key.
   */
  receiveFromSlack: {
    responses: {
      /** @description Accepted. The body is JSON or empty, depending on the payload. */
      200: {
        content: never;
      };
      /** @description A client error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** List keys, oldest first */
  listKeys: {
    parameters: {
      query?: {
        limit?: number;
        /** @description The nextCursor of the previous page. */
        cursor?: string;
      };
    };
    responses: {
      /** @description Keys, including revoked ones. */
      200: {
        content: {
          "application/json": {
            items: components["schemas"]["Key"][];
            nextCursor: string | null;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Create a key */
  createKey: {
    requestBody: {
      content: {
        "application/json": components["schemas"]["KeyRequest"];
      };
    };
    responses: {
      /** @description The key, which is shown only here. */
      201: {
        content: {
          "application/json": components["schemas"]["Key"] & {
            key: string;
          };
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Revoke a key */
  revokeKey: {
    parameters: {
      path: {
        id: string;
      };
    };
    responses: {
      /** @description The revoked key. */
      200: {
        content: {
          "application/json": components["schemas"]["Key"];
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /** Check that the process is alive */
  getHealth: {
    responses: {
      /** @description The process is alive. */
      200: {
        content: {
          "application/json": components["schemas"]["Health"];
        };
      };
    };
  };
  /** Check that the service can accept requests */
  getReadiness: {
    responses: {
      /** @description The store is reachable. */
      200: {
        content: {
          "application/json": components["schemas"]["Health"];
        };
      };
      /** @description The store is unreachable. */
      503: {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
  /**
   * Metrics for Prometheus
   * @description Requires a key that is not limited to specific rulesets or owners.
   */
  getMetrics: {
    responses: {
      /** @description Prometheus's text format. */
      200: {
        content: {
          "text/plain": string;
        };
      };
      /** @description An error. */
      "4XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
      /** @description An error. */
      "5XX": {
        content: {
          "application/problem+json": components["schemas"]["Problem"];
        };
      };
    };
  };
}
