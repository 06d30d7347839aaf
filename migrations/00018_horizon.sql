-- A history of over 2,000 runs is judged in parts, each of which carries on from the stored states.

-- +goose Up

UPDATE histories SET judge_from = '0001-01-01' WHERE id IN (SELECT history_id FROM runs GROUP BY 1 HAVING count(*) > 2000);
