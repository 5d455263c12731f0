CREATE TABLE "console_sessions" (
	"hash" text PRIMARY KEY NOT NULL,
	"kind" text NOT NULL,
	"credential" text NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
