package store_test

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestOnlyDraftsThatChangedAreWrittenAgain(t *testing.T) {
	ctx, url := t.Context(), pgtest.URL(t)
	st := storetest.Must(schema.Open(ctx, url))
	defer st.Close()
	project := storetest.Must(st.EnsureProject(ctx, "default"))
	conn := storetest.Must(pgx.Connect(ctx, url))
	defer conn.Close(ctx)

	comment := func(issue int, body, held string) bot.Draft {
		return bot.Draft{Action: bot.Comment, Issue: issue, Signatures: []string{"0a0b"}, Body: body, Held: held}
	}
	first, second, third := comment(1, "It is back.", ""), comment(2, "It has stopped.", ""), comment(3, "It has spread.", "")
	reworded, held := comment(2, "It has stopped for a week.", ""), comment(3, "It has spread.", "The quota is used up.")
	var versions []string
	for _, step := range []struct {
		name            string
		plan            []bot.Draft
		written, logged int
	}{
		{"the first plan", []bot.Draft{first, second, third}, 3, 3},
		{"the same plan", []bot.Draft{first, second, third}, 0, 3},
		{"a new text", []bot.Draft{first, reworded, third}, 1, 3},
		{"a new reason to hold one", []bot.Draft{first, reworded, held}, 1, 4},
		{"a shorter plan", []bot.Draft{first, held}, 1, 4},
		{"an empty plan", nil, 0, 4},
	} {
		if err := botdb.ReplaceDrafts(ctx, st, project.ID, step.plan, time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)); err != nil {
			t.Fatal(err)
		}
		stored := storetest.Must(botdb.Upkeep(ctx, st, project.ID))
		if !slices.EqualFunc(stored, step.plan, func(a, b bot.Draft) bool { return a.Issue == b.Issue && a.Body == b.Body && a.Held == b.Held }) {
			t.Errorf("%s: stored %+v", step.name, stored)
		}
		// xmin is the transaction that wrote a row.
		rows, _ := conn.Query(ctx, `SELECT xmin::text FROM drafts`)
		before, written := versions, 0
		versions = storetest.Must(pgx.CollectRows(rows, pgx.RowTo[string]))
		for _, version := range versions {
			if !slices.Contains(before, version) {
				written++
			}
		}
		if logged := len(storetest.Must(botdb.Log(ctx, st, project.ID, 0, 100))); written != step.written || logged != step.logged {
			t.Errorf("%s: wrote %d drafts and the log has %d lines, want %d and %d", step.name, written, logged, step.written, step.logged)
		}
	}
}
