-- Word to owners: routes, and the outbox.

-- +goose Up

-- A route of the config file, without its address.
CREATE TABLE notify_routes (
    project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
    name       text NOT NULL,
    -- A news.Route, and its news.Memory.
    route      jsonb NOT NULL,
    memory     jsonb NOT NULL DEFAULT '{}',
    -- What its last decision rested on, and when that was made.
    inputs     text NOT NULL DEFAULT '',
    checked    timestamptz,
    PRIMARY KEY (project_id, name)
);

CREATE TABLE deliveries (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project_id   integer NOT NULL REFERENCES projects ON DELETE CASCADE,
    -- A delivery outlasts its route.
    route        text NOT NULL,
    channel      text NOT NULL,
    -- What the receiver knows it by.
    message_id   text NOT NULL DEFAULT 'msg_' || replace(gen_random_uuid()::text, '-', ''),
    -- The events that it tells of, their hash, and those that must be told before it.
    topics       text[] NOT NULL,
    key          text NOT NULL,
    follows      text[] NOT NULL,
    kind         text NOT NULL,
    title        text NOT NULL,
    lines        text[] NOT NULL,
    url          text NOT NULL,
    clusters     bigint[] NOT NULL,
    owners       text[] NOT NULL,
    created      timestamptz NOT NULL,
    -- A notify.Outcome, and why.
    outcome      text NOT NULL DEFAULT 'pending',
    detail       text NOT NULL DEFAULT '',
    attempts     integer NOT NULL DEFAULT 0,
    last_attempt timestamptz,
    next_attempt timestamptz NOT NULL,
    UNIQUE (project_id, route, key)
);
CREATE INDEX ON deliveries (project_id, id);
CREATE INDEX ON deliveries (project_id, route) WHERE outcome IN ('pending', 'sending');

-- The first and the last of the passes that have failed in a row.
ALTER TABLE sources ADD COLUMN failing_since timestamptz, ADD COLUMN last_failure timestamptz;

-- +goose StatementBegin
CREATE FUNCTION note_source_failure() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.failing_since := CASE WHEN NEW.last_error <> '' THEN coalesce(OLD.failing_since, now()) END;
    NEW.last_failure := CASE WHEN NEW.last_error <> '' THEN now() END;
    RETURN NEW;
END $$;
-- +goose StatementEnd

CREATE TRIGGER note_failure BEFORE UPDATE OF last_error ON sources FOR EACH ROW EXECUTE FUNCTION note_source_failure();
