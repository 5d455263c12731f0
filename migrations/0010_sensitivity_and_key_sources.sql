CREATE TABLE "redactions" (
	"ruleset" text NOT NULL,
	"dataset" text NOT NULL,
	"label" text NOT NULL,
	"labels" text[] NOT NULL,
	"params" text[] NOT NULL,
	"messages" json NOT NULL,
	"input_ids" text[] NOT NULL,
	"last_run_id" uuid NOT NULL,
	"marked_at" timestamp (3) with time zone NOT NULL,
	"cursor" json,
	"erased_at" timestamp (3) with time zone,
	CONSTRAINT "redactions_ruleset_dataset_label_pk" PRIMARY KEY("ruleset","dataset","label")
);
--> statement-breakpoint
CREATE TABLE "run_inputs" (
	"id" text PRIMARY KEY NOT NULL,
	"ruleset" text NOT NULL,
	"dataset" text NOT NULL,
	"version" json NOT NULL,
	"sources" json NOT NULL,
	"mapping" json NOT NULL,
	"is_tracked" boolean NOT NULL,
	"masked_labels" json NOT NULL
);
--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "sources" json;