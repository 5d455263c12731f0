CREATE TABLE "monitor_series" (
	"id" uuid PRIMARY KEY NOT NULL,
	"ruleset" text NOT NULL,
	"dataset" text NOT NULL,
	"partition" text,
	"rank" text NOT NULL,
	"revealed_columns" text[] NOT NULL,
	"alert_id" uuid,
	"content" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE INDEX "monitor_series_ruleset_dataset_rank_id_index" ON "monitor_series" USING btree ("ruleset","dataset","rank","id");