CREATE TABLE "jobs" (
	"run_id" uuid PRIMARY KEY NOT NULL,
	"request" "bytea" NOT NULL,
	"files" json NOT NULL,
	"attempt" integer DEFAULT 0 NOT NULL,
	"lease_until" timestamp (3) with time zone,
	"failures" integer DEFAULT 0 NOT NULL,
	"crashes" integer DEFAULT 0 NOT NULL,
	"last_error" json,
	"progress" json
);
--> statement-breakpoint
CREATE TABLE "schedules" (
	"id" text PRIMARY KEY NOT NULL,
	"ruleset" text NOT NULL,
	"definition" json NOT NULL,
	"next_at" timestamp (3) with time zone,
	"last_run_id" uuid,
	"open_run_id" uuid,
	"durations_ms" json NOT NULL,
	"troubles" json NOT NULL,
	"updated_at" timestamp (3) with time zone NOT NULL,
	"updated_by" text NOT NULL
);
