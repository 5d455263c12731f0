CREATE TABLE "document_versions" (
	"kind" text NOT NULL,
	"id" text NOT NULL,
	"version" integer NOT NULL,
	"content" "bytea" NOT NULL,
	"sha256" text NOT NULL,
	"facts" json NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"created_by" text NOT NULL,
	CONSTRAINT "document_versions_kind_id_version_pk" PRIMARY KEY("kind","id","version")
);
--> statement-breakpoint
CREATE TABLE "documents" (
	"kind" text NOT NULL,
	"id" text NOT NULL,
	"active_version" integer,
	"latest_version" integer NOT NULL,
	"updated_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "documents_kind_id_pk" PRIMARY KEY("kind","id")
);
--> statement-breakpoint
CREATE TABLE "api_keys" (
	"id" uuid PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"hash" text NOT NULL,
	"hint" text NOT NULL,
	"roles" text[] NOT NULL,
	"rulesets" text[],
	"owners" text[],
	"created_at" timestamp (3) with time zone NOT NULL,
	"created_by" text NOT NULL,
	"revoked_at" timestamp (3) with time zone,
	CONSTRAINT "api_keys_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "finding_chunks" (
	"run_id" uuid NOT NULL,
	"start" bigint NOT NULL,
	"count" integer NOT NULL,
	"bytes" "bytea" NOT NULL,
	CONSTRAINT "finding_chunks_run_id_start_pk" PRIMARY KEY("run_id","start")
);
--> statement-breakpoint
CREATE TABLE "runs" (
	"id" uuid PRIMARY KEY NOT NULL,
	"ruleset" text NOT NULL,
	"version" integer NOT NULL,
	"uses" json NOT NULL,
	"dataset" text NOT NULL,
	"coverage" text NOT NULL,
	"partition" text,
	"status" text NOT NULL,
	"verdict" text,
	"row_count" bigint,
	"finding_count" bigint,
	"summary" json,
	"error" json,
	"submitted_by" text NOT NULL,
	"idempotency_key" text,
	"created_at" timestamp (3) with time zone NOT NULL,
	"started_at" timestamp (3) with time zone,
	"finished_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "settings" (
	"name" text PRIMARY KEY NOT NULL,
	"value" text NOT NULL
);
--> statement-breakpoint
ALTER TABLE "finding_chunks" ADD CONSTRAINT "finding_chunks_run_id_runs_id_fk" FOREIGN KEY ("run_id") REFERENCES "public"."runs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "runs_ruleset_dataset_id_index" ON "runs" USING btree ("ruleset","dataset","id");--> statement-breakpoint
CREATE UNIQUE INDEX "runs_submitted_by_idempotency_key_index" ON "runs" USING btree ("submitted_by","idempotency_key") WHERE idempotency_key is not null;