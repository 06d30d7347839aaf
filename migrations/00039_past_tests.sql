-- +goose Up

-- Which tests a past day counted, so that a test of several jobs is counted once. Null for none, and for days that were kept without them.
ALTER TABLE past_states ADD COLUMN broken_tests integer[], ADD COLUMN flaky_tests integer[];
