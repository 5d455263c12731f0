CREATE TABLE "volume_baselines" (
	"series" text PRIMARY KEY NOT NULL,
	"ruleset" text NOT NULL,
	"dataset" text NOT NULL,
	"partition" text,
	"baseline" json NOT NULL,
	"read_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "anomaly_series" ADD COLUMN "definition_hash" text;--> statement-breakpoint
ALTER TABLE "anomaly_series" ADD COLUMN "definition_changed_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "failed_measures" json;--> statement-breakpoint
CREATE INDEX "volume_baselines_ruleset_dataset_index" ON "volume_baselines" USING btree ("ruleset","dataset");