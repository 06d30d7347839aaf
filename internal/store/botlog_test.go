package store_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestTheLogRefusesOverlappingWrites(t *testing.T) {
	st, project := storetest.New(t)
	repo := repoWithIssues(t, st, project.ID, ci.Repo{ID: 1, Name: "o/a"})
	begin := func(key string, want error, signatures ...string) bot.Entry {
		t.Helper()
		entry := bot.Entry{At: issueEpoch, Action: bot.File, Key: key, Signatures: signatures}
		if err := botdb.BeginWrite(t.Context(), st, project.ID, repo.ID, entry); !errors.Is(err, want) {
			t.Fatalf("beginning %s: %v, want %v", key, err, want)
		}
		return entry
	}
	settle := func(entry bot.Entry, outcome bot.Outcome) bot.Entry {
		t.Helper()
		entry.Outcome = outcome
		if err := botdb.SettleWrite(t.Context(), st, project.ID, repo.ID, entry, ci.TrackerChange{}); err != nil {
			t.Fatal(err)
		}
		return entry
	}

	first := begin("first", nil, "0a")
	begin("meanwhile", botdb.ErrWriteOverlaps, "0b")
	first = settle(first, bot.Lost)
	again := settle(begin("again", nil, "0c", "0a"), bot.Done)
	settle(again, bot.Lost)
	begin("twice", botdb.ErrWriteOverlaps, "0d", "0c")

	got, err := botdb.Writes(t.Context(), st, project.ID, repo.ID)
	if diff := cmp.Diff([]bot.Entry{first, again}, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
