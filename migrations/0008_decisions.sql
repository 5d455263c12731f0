CREATE TABLE "anomaly_commits" (
	"id" uuid PRIMARY KEY NOT NULL,
	"committed_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "anomaly_notes" (
	"id" uuid PRIMARY KEY NOT NULL,
	"text" text NOT NULL
);
--> statement-breakpoint
ALTER TABLE "anomalies" ADD COLUMN "retained_decision" json;--> statement-breakpoint
ALTER TABLE "anomalies" ADD COLUMN "revision" integer DEFAULT 1 NOT NULL;--> statement-breakpoint
ALTER TABLE "anomalies" ADD COLUMN "commit_id" uuid;--> statement-breakpoint
ALTER TABLE "anomaly_events" ADD COLUMN "note_id" uuid;--> statement-breakpoint
INSERT INTO anomaly_notes SELECT gen_random_uuid(), note FROM anomaly_events WHERE note IS NOT NULL GROUP BY note;--> statement-breakpoint
UPDATE anomaly_events e SET note_id = n.id FROM anomaly_notes n WHERE n.text = e.note;--> statement-breakpoint
ALTER TABLE "anomaly_events" DROP COLUMN "note";--> statement-breakpoint
-- The events give each anomaly its revision, the actor who can undo, and the decision that its resolution ended.
UPDATE anomalies a SET
	revision = 1 + history.event_count,
	undo = CASE WHEN json_typeof(a.undo) = 'object'
		THEN (a.undo::jsonb || jsonb_build_object('actorId', history.last_actor_id))::json END,
	retained_decision = CASE
		WHEN a.status = 'resolved' AND (last.status_before IN ('accepted', 'snoozed')
			OR (last.status_before = 'acknowledged' AND last.reason NOT IN ('fixed', 'recovered')))
		THEN json_build_object('status', last.status_before,
			'snoozedUntil', to_char(last.snoozed_until_before AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'))
	END
FROM (
	SELECT anomaly_id, count(*) AS event_count, max(id) AS last_id,
		(array_agg(actor_id ORDER BY id DESC) FILTER (WHERE type IN ('acknowledged', 'snoozed', 'accepted', 'assigned')))[1] AS last_actor_id
	FROM anomaly_events WHERE type <> 'commented' GROUP BY anomaly_id
) history JOIN anomaly_events last ON last.id = history.last_id
WHERE a.id = history.anomaly_id;
