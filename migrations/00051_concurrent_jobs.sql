-- Different jobs of a project are written at once. Revisions must still be committed in the order of their numbers,
-- so triggers only list what has changed, and the numbers are given as the transaction commits.

-- +goose Up

-- A row names a day of a history or a block of tests. None outlasts its transaction.
CREATE TABLE pending_revisions (project_id integer, history_id integer, day timestamptz, block integer);

-- The lock is held only for the rest of the commit. Each statement finds one row, whatever the size of its table.
-- +goose StatementBegin
CREATE FUNCTION number_revision() RETURNS trigger LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    DELETE FROM pending_revisions WHERE ctid = NEW.ctid;
    IF NOT EXISTS (SELECT FROM projects WHERE id = NEW.project_id) THEN
        RETURN NULL;
    END IF;
    PERFORM pg_advisory_xact_lock(hashtext('flakeline revisions'), NEW.project_id);
    IF NEW.block IS NULL THEN
        INSERT INTO history_revisions VALUES (NEW.project_id, NEW.history_id, NEW.day, nextval('revisions'))
        ON CONFLICT (history_id, day) DO UPDATE SET revision = excluded.revision;
    ELSE
        INSERT INTO test_revisions VALUES (NEW.project_id, NEW.block, nextval('revisions'))
        ON CONFLICT (project_id, block) DO UPDATE SET revision = excluded.revision;
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE CONSTRAINT TRIGGER number_revision AFTER INSERT ON pending_revisions INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION number_revision();

-- Each watched table has a function with its own query of what changed. The triggers that call them stay as they are.
-- +goose StatementBegin
DO $$
DECLARE
    of_history constant text := $sql$
        INSERT INTO pending_revisions (project_id, history_id, day)
        SELECT project_id, history_id, date_trunc('day', least(min(at), '9999-01-01'), 'UTC') FROM (%s) c (project_id, history_id, at) GROUP BY 1, 2$sql$;
    of_tests constant text := $sql$
        INSERT INTO pending_revisions (project_id, block) SELECT DISTINCT project_id, id / 1024 FROM (%s) c (project_id, id)$sql$;
    -- A statement's trigger also fires when no row has changed.
    if_any constant text := 'IF EXISTS (SELECT FROM changed) THEN %s; END IF';
    watched record;
BEGIN
    FOR watched IN VALUES
        ('runs', if_any, of_history, 'SELECT project_id, history_id, started FROM changed'),
        ('attempts', if_any, of_history, 'SELECT project_id, history_id, started FROM changed WHERE status = 2'),
        ('states', if_any, of_history, 'SELECT (SELECT project_id FROM histories WHERE id = history_id), history_id, min(until) FROM changed GROUP BY 2'),
        ('signatures', if_any, of_history, 'SELECT a.* FROM changed, LATERAL (
            SELECT project_id, history_id, min(started) FROM attempts WHERE signature_id = changed.id AND status = 2 GROUP BY 1, 2) a'),
        ('tests', if_any, of_tests, 'SELECT project_id, id FROM changed'),
        ('test_names', if_any, of_tests, 'SELECT project_id, test_id FROM changed'),
        ('histories', '%s', of_history, 'SELECT OLD.project_id, OLD.id, ''infinity''::timestamptz'),
        ('jobs', '%s', of_history, 'SELECT project_id, id, ''infinity''::timestamptz FROM histories WHERE job_id = OLD.id'),
        ('rules', '%s', of_history, 'SELECT project_id, history_id, started FROM attempts WHERE rule_id = OLD.id')
    LOOP
        EXECUTE format('CREATE OR REPLACE FUNCTION note_%s() RETURNS trigger LANGUAGE plpgsql AS $body$ BEGIN %s; RETURN NULL; END $body$',
            watched.column1, format(watched.column2, format(watched.column3, watched.column4)));
    END LOOP;
END $$;
-- +goose StatementEnd

DROP FUNCTION next_revision;

-- Two jobs that bring the same new set at the same moment each store it, which spares one waiting for the other.
ALTER TABLE test_sets DROP CONSTRAINT test_sets_project_id_hash_key;
CREATE INDEX ON test_sets (project_id, hash);
ALTER TABLE name_sets DROP CONSTRAINT name_sets_project_id_hash_key;
CREATE INDEX ON name_sets (project_id, hash);
