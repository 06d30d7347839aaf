-- Browsers' sessions, and tokens that expire.

-- +goose Up

ALTER TABLE tokens
    ADD COLUMN created_by text NOT NULL DEFAULT '',
    -- Null for never, and for not since this column was added.
    ADD COLUMN expires    timestamptz,
    ADD COLUMN last_used  timestamptz;

CREATE TABLE sessions (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- SHA-256 of the cookie.
    hash        bytea NOT NULL UNIQUE,
    actor       text NOT NULL,
    -- What a provider said of the person. Null for a browser that signed in with tokens.
    person      jsonb,
    token_ids   integer[] NOT NULL,
    -- A hash of the cookie and a token of the server's own, so the session ends when that token is replaced.
    owner_proof bytea,
    user_agent  text NOT NULL,
    created     timestamptz NOT NULL DEFAULT now(),
    last_used   timestamptz NOT NULL DEFAULT now(),
    expires     timestamptz NOT NULL
);
