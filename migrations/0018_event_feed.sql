CREATE TABLE "event_blocks" (
	"position" bigint,
	"is_opening" boolean NOT NULL,
	"first_ordinal" bigint NOT NULL,
	"last_ordinal" bigint NOT NULL,
	"count" integer NOT NULL,
	"first_at" timestamp (3) with time zone NOT NULL,
	"last_at" timestamp (3) with time zone NOT NULL,
	"terms" text[] NOT NULL,
	CONSTRAINT "event_blocks_is_opening_first_ordinal_pk" PRIMARY KEY("is_opening","first_ordinal")
);
--> statement-breakpoint
ALTER TABLE "digests" ADD COLUMN "summary" json;--> statement-breakpoint
CREATE UNIQUE INDEX "event_blocks_position_index" ON "event_blocks" USING btree ("position");--> statement-breakpoint
CREATE INDEX "event_blocks_last_at_index" ON "event_blocks" USING btree ("last_at");--> statement-breakpoint
CREATE INDEX "event_blocks_terms_index" ON "event_blocks" USING gin ("terms");--> statement-breakpoint
CREATE SEQUENCE "event_positions";--> statement-breakpoint
CREATE FUNCTION "build_event_terms"(anomaly_id uuid, type text, actor_id text, actor text) RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
	SELECT ARRAY[encode(substring(uuid_send(anomaly_id), 1, 8), 'hex'), 'type:' || type, 'actor:' || actor_id, 'actor:' || actor]
$$;--> statement-breakpoint
-- Existing events are ordered by time. The running maximum keeps them in the order of their ids where times are not.
INSERT INTO "event_blocks" (position, is_opening, first_ordinal, last_ordinal, count, first_at, last_at, terms)
SELECT row_number() OVER (ORDER BY sort_time, is_opening DESC, first_ordinal), is_opening, first_ordinal, last_ordinal, count, first_at, last_at, terms
FROM (
	SELECT at AS sort_time, true AS is_opening, id << 8 AS first_ordinal, (id << 8) + 255 AS last_ordinal, count, at AS first_at, at AS last_at,
		series || ARRAY['type:opened', 'actor:system', 'actor:Assay'] AS terms
	FROM "anomaly_openings" WHERE count > 0
	UNION ALL
	SELECT sort_time, false, min(id), max(id), count(DISTINCT id), min(at), max(at), array_agg(DISTINCT term)
	FROM (SELECT *, max(at) OVER (ORDER BY id) AS sort_time FROM "anomaly_events") timed,
		unnest(build_event_terms(anomaly_id, type, actor_id, actor)) term
	GROUP BY sort_time, id >> 11
) blocks;--> statement-breakpoint
SELECT setval('event_positions', max(position)) FROM "event_blocks";--> statement-breakpoint
-- Concurrent statements interleave their ids. A block holds only consecutive ids, for which `id - row_number()` is constant.
CREATE FUNCTION "insert_opening_blocks"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO event_blocks (is_opening, first_ordinal, last_ordinal, count, first_at, last_at, terms)
	SELECT true, min(id) << 8, (max(id) << 8) + 255, sum(count) FILTER (WHERE number = 1), at, at,
		array_agg(DISTINCT series_id) || ARRAY['type:opened', 'actor:system', 'actor:Assay']
	FROM (SELECT *, id - row_number() OVER (ORDER BY id) AS island FROM inserted WHERE count > 0) numbered,
		unnest(series) WITH ORDINALITY AS terms(series_id, number)
	GROUP BY island, at ORDER BY 2;
	RETURN NULL;
END $$;--> statement-breakpoint
CREATE TRIGGER "insert_blocks" AFTER INSERT ON "anomaly_openings" REFERENCING NEW TABLE AS inserted
FOR EACH STATEMENT EXECUTE FUNCTION insert_opening_blocks();--> statement-breakpoint
CREATE FUNCTION "insert_event_blocks"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO event_blocks (is_opening, first_ordinal, last_ordinal, count, first_at, last_at, terms)
	SELECT false, min(first_id), max(last_id), max(last_id) - min(first_id) + 1, min(first_at), max(last_at), array_agg(DISTINCT term)
	FROM (
		SELECT island, build_event_terms(anomaly_id, type, actor_id, actor) AS terms,
			min(id) AS first_id, max(id) AS last_id, min(at) AS first_at, max(at) AS last_at
		FROM (SELECT *, id - row_number() OVER (ORDER BY id) AS island FROM inserted) numbered GROUP BY 1, 2
	) grouped, unnest(terms) term
	GROUP BY island ORDER BY 2;
	RETURN NULL;
END $$;--> statement-breakpoint
CREATE TRIGGER "insert_blocks" AFTER INSERT ON "anomaly_events" REFERENCING NEW TABLE AS inserted
FOR EACH STATEMENT EXECUTE FUNCTION insert_event_blocks();--> statement-breakpoint
-- A renamed rule moves its events to another series, which their blocks must then list.
CREATE FUNCTION "extend_event_blocks"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	UPDATE event_blocks b SET terms = ARRAY(SELECT DISTINCT unnest(b.terms || moved.series))
	FROM (
		SELECT (SELECT max(first_ordinal) FROM event_blocks WHERE NOT is_opening AND first_ordinal <= updated.id) AS first_ordinal,
			array_agg(DISTINCT (build_event_terms(anomaly_id, type, actor_id, actor))[1]) AS series
		FROM updated GROUP BY 1
	) moved
	WHERE NOT b.is_opening AND b.first_ordinal = moved.first_ordinal AND NOT b.terms @> moved.series;
	RETURN NULL;
END $$;--> statement-breakpoint
CREATE TRIGGER "extend_blocks" AFTER UPDATE ON "anomaly_events" REFERENCING NEW TABLE AS updated
FOR EACH STATEMENT EXECUTE FUNCTION extend_event_blocks();--> statement-breakpoint
-- This runs within COMMIT, and the lock is released only once the commit is visible. So no position appears below a
-- visible one, and a stalled client cannot hold the lock.
CREATE FUNCTION "assign_event_position"() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
	PERFORM pg_advisory_xact_lock(hashtext('assay event positions'));
	UPDATE event_blocks SET position = nextval('event_positions') WHERE is_opening = NEW.is_opening AND first_ordinal = NEW.first_ordinal;
	RETURN NULL;
END $$;--> statement-breakpoint
CREATE CONSTRAINT TRIGGER "assign_position" AFTER INSERT ON "event_blocks" DEFERRABLE INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION assign_event_position();
