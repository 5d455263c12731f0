CREATE TABLE "kept_outputs" (
	"id" uuid PRIMARY KEY NOT NULL,
	"files" json NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "document_versions" ADD COLUMN "activations" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
CREATE INDEX "kept_outputs_expires_at_index" ON "kept_outputs" USING btree ("expires_at");