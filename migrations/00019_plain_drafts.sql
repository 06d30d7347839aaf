-- Drafts are written and read all at once, so compressing their bodies costs more time than the few megabytes are worth.

-- +goose Up

ALTER TABLE drafts SET (toast_tuple_target = 8160);
