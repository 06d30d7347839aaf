-- What has changed, so that each process can keep recent runs, failures, states and names in memory, and load
-- only the difference. Triggers write these tables, so no change can forget to: a deleted run is noted like
-- any other. They hold no results, so there is nothing to rebuild, and a backup may leave their rows out.

-- +goose Up

CREATE SEQUENCE revisions;

-- The runs and failures of a day have changed, or the states that ended on it. A history that is gone keeps its rows.
CREATE TABLE history_revisions (
    project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
    history_id integer NOT NULL,
    day        timestamptz NOT NULL,
    revision   bigint NOT NULL,
    PRIMARY KEY (history_id, day)
);
CREATE INDEX ON history_revisions (project_id, revision);

-- Some of the tests whose ids give this block when divided by 1024 have changed, or their names.
CREATE TABLE test_revisions (
    project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
    block      integer NOT NULL,
    revision   bigint NOT NULL,
    PRIMARY KEY (project_id, block)
);

-- The lock is the one that every change to results holds anyway. With it a project's revisions are committed in order.
-- +goose StatementBegin
CREATE FUNCTION next_revision(project integer) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('flakeline results'), project);
    RETURN nextval('revisions');
END $$;
-- +goose StatementEnd

-- Each table gets a function with its own query of what changed, and triggers that call that once a statement.
-- +goose StatementBegin
DO $$
DECLARE
    of_history constant text := $sql$
        INSERT INTO history_revisions
        SELECT project_id, history_id, day, next_revision(project_id)
        FROM (SELECT project_id, history_id, date_trunc('day', least(min(at), '9999-01-01'), 'UTC') AS day
              FROM (%s) c (project_id, history_id, at) GROUP BY 1, 2) c
        WHERE EXISTS (SELECT FROM projects WHERE id = c.project_id)
        ON CONFLICT (history_id, day) DO UPDATE SET revision = excluded.revision$sql$;
    of_tests constant text := $sql$
        INSERT INTO test_revisions
        SELECT project_id, block, next_revision(project_id) FROM (SELECT DISTINCT project_id, id / 1024 AS block FROM (%s) c (project_id, id)) c
        WHERE EXISTS (SELECT FROM projects WHERE id = c.project_id)
        ON CONFLICT (project_id, block) DO UPDATE SET revision = excluded.revision$sql$;
    watched record;
BEGIN
    FOR watched IN VALUES
        ('runs', of_history, 'SELECT project_id, history_id, started FROM changed'),
        ('attempts', of_history, 'SELECT project_id, history_id, started FROM changed WHERE status = 2'),
        ('states', of_history, 'SELECT (SELECT project_id FROM histories WHERE id = history_id), history_id, min(until) FROM changed GROUP BY 2'),
        ('signatures', of_history, 'SELECT a.* FROM changed, LATERAL (
            SELECT project_id, history_id, min(started) FROM attempts WHERE signature_id = changed.id AND status = 2 GROUP BY 1, 2) a'),
        ('tests', of_tests, 'SELECT project_id, id FROM changed'),
        ('test_names', of_tests, 'SELECT project_id, test_id FROM changed')
    LOOP
        EXECUTE format($sql$
            CREATE FUNCTION note_%1$s() RETURNS trigger LANGUAGE plpgsql AS $body$
            BEGIN
                IF EXISTS (SELECT FROM changed) THEN %2$s; END IF;
                RETURN NULL;
            END $body$;
            CREATE TRIGGER note_inserted AFTER INSERT ON %1$s REFERENCING NEW TABLE AS changed EXECUTE FUNCTION note_%1$s();
            CREATE TRIGGER note_replaced AFTER UPDATE ON %1$s REFERENCING OLD TABLE AS changed EXECUTE FUNCTION note_%1$s();
            CREATE TRIGGER note_updated AFTER UPDATE ON %1$s REFERENCING NEW TABLE AS changed EXECUTE FUNCTION note_%1$s();
            CREATE TRIGGER note_deleted AFTER DELETE ON %1$s REFERENCING OLD TABLE AS changed EXECUTE FUNCTION note_%1$s()$sql$,
            watched.column1, format(watched.column2, watched.column3));
    END LOOP;

    -- A new signature has no failures yet, and none ever changes its id.
    DROP TRIGGER note_inserted ON signatures;
    DROP TRIGGER note_replaced ON signatures;

    -- These change seldom.
    FOR watched IN VALUES
        ('histories', '(OLD.job_id, OLD.branch, OLD.presubmit) <> (NEW.job_id, NEW.branch, NEW.presubmit)',
            'SELECT OLD.project_id, OLD.id, ''infinity''::timestamptz'),
        ('jobs', 'OLD.name <> NEW.name', 'SELECT project_id, id, ''infinity''::timestamptz FROM histories WHERE job_id = OLD.id'),
        ('rules', '(OLD.cluster_id, OLD.infrastructure) <> (NEW.cluster_id, NEW.infrastructure)',
            'SELECT project_id, history_id, started FROM attempts WHERE rule_id = OLD.id')
    LOOP
        EXECUTE format($sql$
            CREATE FUNCTION note_%1$s() RETURNS trigger LANGUAGE plpgsql AS $body$
            BEGIN %3$s; RETURN NULL; END $body$;
            CREATE TRIGGER note_updated AFTER UPDATE ON %1$s FOR EACH ROW WHEN (%2$s) EXECUTE FUNCTION note_%1$s();
            CREATE TRIGGER note_deleted AFTER DELETE ON %1$s FOR EACH ROW EXECUTE FUNCTION note_%1$s()$sql$,
            watched.column1, watched.column2, format(of_history, watched.column3));
    END LOOP;
END $$;
-- +goose StatementEnd

CREATE INDEX ON reports (run_id) WHERE replayed IS NOT NULL;

-- With these, a signature's cluster and its number of failures are read from indexes alone.
CREATE INDEX ON signatures (id) INCLUDE (cluster_id);
CREATE INDEX ON attempts (signature_id) WHERE finding = 6;
