-- GitHub's own reviews of pull requests.

-- +goose Up

ALTER TABLE pulls
    -- The people and teams whose review is asked for. Null where that has not been read.
    ADD COLUMN requested       text[],
    -- What the branch's rules make of the reviews: approved, changes_requested or review_required. Empty where GitHub does not say.
    ADD COLUMN decision        text NOT NULL DEFAULT '',
    -- When its reviews were last read, and whether it has changed since.
    ADD COLUMN reviews_read    timestamptz,
    ADD COLUMN reviews_current boolean NOT NULL DEFAULT false;

-- Reviews that only comment are left out, and so is the text of all.
CREATE TABLE pull_reviews (
    repo_id   integer NOT NULL,
    number    integer NOT NULL,
    github_id bigint NOT NULL,
    author    text NOT NULL,
    -- approved, changes_requested or dismissed.
    state     text NOT NULL,
    commit    text NOT NULL,
    submitted timestamptz NOT NULL,
    -- Its author may write to the repository.
    counts    boolean NOT NULL,
    PRIMARY KEY (repo_id, number, github_id),
    FOREIGN KEY (repo_id, number) REFERENCES pulls ON DELETE CASCADE
);
