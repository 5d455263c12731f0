ALTER TABLE "jobs" ADD COLUMN "available_at" timestamp (3) with time zone DEFAULT now() NOT NULL;--> statement-breakpoint
-- Store format 1 kept each job's due time in pg-boss 10, whose schema another application may share.
DO $$
BEGIN
  IF to_regclass('pgboss.archive') IS NULL OR to_regclass('pgboss.queue') IS NULL THEN RETURN; END IF;
  WITH moved AS (
    DELETE FROM pgboss.job WHERE name = 'runs' AND id IN (SELECT run_id FROM jobs)
    RETURNING id, greatest(start_after, created_on) AS available_at
  )
  UPDATE jobs SET available_at = moved.available_at FROM moved WHERE run_id = moved.id;

  IF EXISTS (SELECT FROM pgboss.queue WHERE name <> 'runs')
    OR EXISTS (SELECT FROM pgboss.job)
    OR EXISTS (SELECT FROM pgboss.archive)
    OR EXISTS (SELECT FROM pgboss.schedule)
    OR EXISTS (SELECT FROM pgboss.subscription)
    OR NOT EXISTS (SELECT FROM pgboss.queue)
    OR (SELECT count(*) FROM pg_class WHERE relname = 'assay_migrations') > 1
  THEN RETURN; END IF;
  -- Without CASCADE, any object that Assay did not create keeps the whole schema.
  BEGIN
    DROP TABLE pgboss.job, pgboss.archive, pgboss.schedule, pgboss.subscription, pgboss.queue, pgboss.version;
    DROP FUNCTION pgboss.create_queue, pgboss.delete_queue;
    DROP TYPE pgboss.job_state;
    DROP SCHEMA pgboss;
  EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN NULL;
  END;
EXCEPTION WHEN insufficient_privilege THEN NULL;
END $$;
