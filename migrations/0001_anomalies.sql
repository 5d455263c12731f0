CREATE TABLE "anomalies" (
	"id" uuid PRIMARY KEY NOT NULL,
	"seq" bigint GENERATED ALWAYS AS IDENTITY (sequence name "anomalies_seq_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"series" text NOT NULL,
	"subject" text NOT NULL,
	"row_subjects" text[],
	"status" text NOT NULL,
	"snoozed_until" timestamp (3) with time zone,
	"severity" text NOT NULL,
	"owner" text NOT NULL,
	"awaited_owner" text,
	"assigned" boolean DEFAULT false NOT NULL,
	"undo" json,
	"fingerprint" text NOT NULL,
	"finding" text NOT NULL,
	"key_values" text[] NOT NULL,
	"key_pairs" text[] NOT NULL,
	"first_run_id" uuid,
	"run_id" uuid,
	"first_seen_at" timestamp (3) with time zone NOT NULL,
	"reopened_at" timestamp (3) with time zone,
	"resolved_at" timestamp (3) with time zone,
	"last_seen_at" timestamp (3) with time zone NOT NULL,
	"read_at" timestamp (3) with time zone NOT NULL,
	"sighting" uuid
);
--> statement-breakpoint
CREATE TABLE "anomaly_counts" (
	"series" text NOT NULL,
	"status" text NOT NULL,
	"owner" text NOT NULL,
	"severity" text NOT NULL,
	"count" bigint NOT NULL,
	"first_seen_seconds" bigint NOT NULL,
	CONSTRAINT "anomaly_counts_series_status_owner_severity_pk" PRIMARY KEY("series","status","owner","severity")
);
--> statement-breakpoint
CREATE TABLE "anomaly_days" (
	"series" text NOT NULL,
	"day" date NOT NULL,
	"owner" text NOT NULL,
	"severity" text NOT NULL,
	"opened" bigint NOT NULL,
	"reopened" bigint NOT NULL,
	"resolved" bigint NOT NULL,
	"fixed" bigint NOT NULL,
	"fix_seconds" bigint NOT NULL,
	"growth" bigint NOT NULL,
	CONSTRAINT "anomaly_days_series_day_owner_severity_pk" PRIMARY KEY("series","day","owner","severity")
);
--> statement-breakpoint
CREATE TABLE "anomaly_events" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "anomaly_events_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"anomaly_id" uuid NOT NULL,
	"type" text NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"actor_id" text NOT NULL,
	"actor" text NOT NULL,
	"run_id" uuid,
	"reason" text,
	"note" text,
	"status" text NOT NULL,
	"snoozed_until" timestamp (3) with time zone,
	"owner" text,
	"status_before" text NOT NULL,
	"snoozed_until_before" timestamp (3) with time zone,
	"owner_before" text
);
--> statement-breakpoint
CREATE TABLE "anomaly_series" (
	"id" text PRIMARY KEY NOT NULL,
	"ruleset" text NOT NULL,
	"dataset" text NOT NULL,
	"partition" text,
	"rule" text NOT NULL,
	"about" text NOT NULL,
	"description" text NOT NULL,
	"columns" json NOT NULL,
	"cost" double precision,
	"review" text,
	"rule_owner" text,
	"ruleset_owner" text,
	"resolvable" boolean NOT NULL,
	"past" boolean NOT NULL,
	"full_read_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "anomaly_sightings" (
	"series" text NOT NULL,
	"id" uuid NOT NULL,
	"size" integer NOT NULL,
	"seen_at" timestamp (3) with time zone NOT NULL,
	"read_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "anomaly_sightings_series_id_pk" PRIMARY KEY("series","id")
);
--> statement-breakpoint
CREATE TABLE "rule_snoozes" (
	"ruleset" text NOT NULL,
	"rule" text NOT NULL,
	"until" timestamp (3) with time zone NOT NULL,
	"note" text,
	"actor_id" text NOT NULL,
	"actor" text NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "rule_snoozes_ruleset_rule_pk" PRIMARY KEY("ruleset","rule")
);
--> statement-breakpoint
CREATE TABLE "owners" (
	"id" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"parent" text,
	"settings" json NOT NULL,
	"updated_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "owners" ADD CONSTRAINT "owners_parent_owners_id_fk" FOREIGN KEY ("parent") REFERENCES "public"."owners"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "anomalies_by_cell" ON "anomalies" USING btree ("series","status","owner","severity","first_seen_at","seq");--> statement-breakpoint
CREATE INDEX "anomalies_key_values_index" ON "anomalies" USING gin ("key_values");--> statement-breakpoint
CREATE INDEX "anomalies_row_subjects_index" ON "anomalies" USING gin ("row_subjects") WHERE row_subjects is not null;--> statement-breakpoint
CREATE INDEX "anomalies_snoozed_until_index" ON "anomalies" USING btree ("snoozed_until") WHERE snoozed_until is not null;--> statement-breakpoint
CREATE INDEX "anomalies_awaited_owner_index" ON "anomalies" USING btree ("awaited_owner") WHERE awaited_owner is not null;--> statement-breakpoint
CREATE INDEX "anomaly_counts_owner_index" ON "anomaly_counts" USING btree ("owner");--> statement-breakpoint
CREATE INDEX "anomaly_days_owner_day_index" ON "anomaly_days" USING btree ("owner","day");--> statement-breakpoint
CREATE INDEX "anomaly_events_anomaly_id_id_index" ON "anomaly_events" USING btree ("anomaly_id","id");--> statement-breakpoint
CREATE INDEX "anomaly_series_ruleset_index" ON "anomaly_series" USING btree ("ruleset");--> statement-breakpoint
CREATE INDEX "owners_parent_index" ON "owners" USING btree ("parent");