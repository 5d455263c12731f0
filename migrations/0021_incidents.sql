CREATE TABLE "incidents" (
	"id" uuid PRIMARY KEY NOT NULL,
	"series" text NOT NULL,
	"run_id" uuid NOT NULL,
	"maintainer" text,
	"started_at" timestamp (3) with time zone NOT NULL,
	"ended_at" timestamp (3) with time zone,
	"usual_count" double precision NOT NULL,
	"count" integer NOT NULL,
	"anomaly_ids" uuid[] NOT NULL
);
--> statement-breakpoint
CREATE INDEX "incidents_series_index" ON "incidents" USING btree ("series");