-- What blame needs to tell an outage, and to find a rule's nearest failures.

-- +goose Up

-- Most of its tests failed, whatever judging then made of each. Those that passed in another run of
-- the same code have finding 7.
ALTER TABLE runs ADD COLUMN outage boolean NOT NULL DEFAULT false;

CREATE INDEX ON attempts (rule_id, started) WHERE rule_id IS NOT NULL;
