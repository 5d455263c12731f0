CREATE TABLE "deliveries" (
	"id" uuid PRIMARY KEY NOT NULL,
	"kind" text NOT NULL,
	"target" text NOT NULL,
	"occasion" text,
	"message" json,
	"status" text DEFAULT 'pending' NOT NULL,
	"attempts" integer DEFAULT 0 NOT NULL,
	"error" text,
	"digest_id" text,
	"created_at" timestamp (3) with time zone NOT NULL,
	"due_at" timestamp (3) with time zone,
	"held_until" timestamp (3) with time zone,
	"finished_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE TABLE "digest_clocks" (
	"owner" text PRIMARY KEY NOT NULL,
	"struck_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "digest_groups" (
	"digest_id" text NOT NULL,
	"position" integer NOT NULL,
	"waiting" uuid[] NOT NULL,
	"fixed" uuid[] NOT NULL,
	CONSTRAINT "digest_groups_digest_id_position_pk" PRIMARY KEY("digest_id","position")
);
--> statement-breakpoint
CREATE TABLE "digests" (
	"id" text PRIMARY KEY NOT NULL,
	"owner" text NOT NULL,
	"medium" text NOT NULL,
	"groups" json NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"address" text,
	"channel" text,
	"ts" text,
	"shown_hash" text
);
--> statement-breakpoint
CREATE TABLE "notices" (
	"anomaly_id" uuid NOT NULL,
	"owner" text NOT NULL,
	"medium" text NOT NULL,
	"part" text NOT NULL,
	"heard_at" timestamp (3) with time zone NOT NULL,
	"event_id" bigint,
	"digests" text[] NOT NULL,
	CONSTRAINT "notices_anomaly_id_owner_medium_pk" PRIMARY KEY("anomaly_id","owner","medium")
);
--> statement-breakpoint
CREATE TABLE "webhooks" (
	"id" uuid PRIMARY KEY NOT NULL,
	"url" text NOT NULL,
	"events" json,
	"rulesets" json,
	"created_at" timestamp (3) with time zone NOT NULL,
	"disabled_at" timestamp (3) with time zone
);
--> statement-breakpoint
ALTER TABLE "digest_clocks" ADD CONSTRAINT "digest_clocks_owner_owners_id_fk" FOREIGN KEY ("owner") REFERENCES "public"."owners"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "digest_groups" ADD CONSTRAINT "digest_groups_digest_id_digests_id_fk" FOREIGN KEY ("digest_id") REFERENCES "public"."digests"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "digests" ADD CONSTRAINT "digests_owner_owners_id_fk" FOREIGN KEY ("owner") REFERENCES "public"."owners"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "deliveries_due_at_id_index" ON "deliveries" USING btree ("due_at","id") WHERE due_at is not null;--> statement-breakpoint
CREATE INDEX "deliveries_held_until_index" ON "deliveries" USING btree ("held_until") WHERE held_until is not null;--> statement-breakpoint
CREATE INDEX "deliveries_kind_target_id_index" ON "deliveries" USING btree ("kind","target","id");--> statement-breakpoint
CREATE INDEX "digests_owner_index" ON "digests" USING btree ("owner");--> statement-breakpoint
CREATE INDEX "digests_channel_index" ON "digests" USING btree ("channel");--> statement-breakpoint
CREATE INDEX "notices_owner_medium_index" ON "notices" USING btree ("owner","medium");