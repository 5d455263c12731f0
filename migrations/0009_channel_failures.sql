CREATE TABLE "channel_failures" (
	"owner" text NOT NULL,
	"medium" text NOT NULL,
	"address" text NOT NULL,
	CONSTRAINT "channel_failures_owner_medium_pk" PRIMARY KEY("owner","medium")
);
--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "envelope" json;--> statement-breakpoint
ALTER TABLE "channel_failures" ADD CONSTRAINT "channel_failures_owner_owners_id_fk" FOREIGN KEY ("owner") REFERENCES "public"."owners"("id") ON DELETE cascade ON UPDATE no action;