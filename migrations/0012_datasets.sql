CREATE TABLE "row_identities" (
	"id" text PRIMARY KEY NOT NULL,
	"definition" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "source_datasets" (
	"ruleset" text NOT NULL,
	"source_hash" text NOT NULL,
	"dataset" text NOT NULL,
	CONSTRAINT "source_datasets_ruleset_source_hash_pk" PRIMARY KEY("ruleset","source_hash")
);
--> statement-breakpoint
ALTER TABLE "anomalies" ADD COLUMN "provenance" text;--> statement-breakpoint
ALTER TABLE "anomaly_sightings" ADD COLUMN "provenance" text;--> statement-breakpoint
CREATE INDEX "anomalies_without_sighting" ON "anomalies" USING btree ("series") WHERE sighting is null and status <> 'resolved';