-- +goose Up

-- Hashes of the lines near the end of a failed run's log. What all of a job's failures print is not the reason for the next.
CREATE TABLE failed_logs (
    run_id     bigint PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    project_id integer NOT NULL,
    -- A hash of the job's name in its CI.
    job_key    bytea NOT NULL,
    reasons    integer[] NOT NULL,
    lines      integer[] NOT NULL
);
CREATE INDEX ON failed_logs (project_id, job_key, run_id);
