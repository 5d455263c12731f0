ALTER TABLE "api_keys" ADD COLUMN "requests_per_second" integer;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "options" json NOT NULL;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "measures" json;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "tracking" json;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "request_hash" text;--> statement-breakpoint
ALTER TABLE "runs" ADD COLUMN "row_verdicts" json;