-- The stored likely duplicates include one author's sibling reports and unfilled templates. The next passes find them anew.

-- +goose Up

DELETE FROM issue_duplicates;
