CREATE TABLE "series_digests" (
	"series" text PRIMARY KEY NOT NULL,
	"digest" text NOT NULL,
	"routing" text NOT NULL,
	"count" integer NOT NULL,
	"checksums" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "staged_openings" (
	"id" bigint PRIMARY KEY NOT NULL
);
--> statement-breakpoint
DROP INDEX "anomalies_by_first_term";--> statement-breakpoint
CREATE INDEX "anomalies_by_first_term" ON "anomalies" USING btree ((hashtext(split_part(key_terms, chr(31), 1)) & 32767)) WHERE key_terms is not null;