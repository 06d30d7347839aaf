package store_test

import (
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// drafts plans, and stores the drafts.
func (r results) drafts() []bot.Draft {
	ctx, newest := r.t.Context(), r.scope(time.Time{}).To
	drafts := bot.Plan(bot.Facts{
		Repo: ci.Repo{Name: "o/r"}, MirrorComplete: true,
		Causes:    storetest.Must(storetest.Query(r.st).Causes(ctx, r.project.ID, time.Time{})),
		Decisions: storetest.Must(clusterdb.ClusterDecisions(ctx, r.st, r.project.ID)),
	}, bot.Policy{}, firstStart.Add(61*time.Hour)).Drafts
	r.must(botdb.ReplaceDrafts(ctx, r.st, r.project.ID, drafts, newest))
	return drafts
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// changedError has a test that fails by cluster 1 in 15 runs, and then by cluster 2 in 15.
func changedError(t *testing.T) results {
	r := newResults(t)
	var builds []*ci.Delivery
	for n := range 60 {
		builds = append(builds, build(n, reportOf("a", []string{"A", "A", "A: " + quota, "A: " + checksum}[n/15], "B", "C")))
	}
	r.deliver(builds...)
	return r
}

func TestADraftForSeveralErrorsCountsThemAllAndIsEachClustersDraft(t *testing.T) {
	r := changedError(t)
	drafts := r.drafts()
	wantEqual(t, len(drafts), 1)
	wantText(t, drafts[0].Body, "These 2 errors keep 1 test", "seen in 30 runs", "with one of these errors in 30 of its 30 runs since then",
		"Recent builds with these errors", "UTC, with `"+checksum+"`")
	for _, id := range []int64{1, 2} {
		if draft := storetest.Must(botdb.DraftOf(t.Context(), r.st, r.project.ID, id)); draft == nil || draft.ClusterID != drafts[0].ClusterID {
			t.Errorf("the draft of cluster %d is %+v", id, draft)
		}
	}
}

func TestMutingAnEarlierErrorDoesNotSilenceTheLiveOne(t *testing.T) {
	r := changedError(t)
	held := func() map[int64]string {
		all := map[int64]string{}
		for _, d := range r.drafts() {
			all[d.ClusterID], _, _ = strings.Cut(d.Held, " until")
		}
		return all
	}
	r.mute(1)
	wantEqual(t, held(), map[int64]string{1: "Its cluster is muted", 2: ""})
	wantText(t, storetest.Must(botdb.DraftOf(t.Context(), r.st, r.project.ID, 2)).Body, "seen in 15 runs", "this way in 15 of its 30 runs since then")

	// Nor does muting the live one get the earlier one filed.
	r.must(clusterdb.MuteCluster(t.Context(), r.st, r.project.ID, 1, time.Time{}))
	r.mute(2)
	wantEqual(t, held(), map[int64]string{1: "It also stands for cluster 2, which is muted"})
}

func TestADraftSaysWhichRunsItsRateCounts(t *testing.T) {
	r := newResults(t)
	var builds []*ci.Delivery
	for day := range 20 {
		old, recent := []string{"Old: " + quota, "Old"}, []string{"Recent"}
		if day%2 == 1 {
			old = old[1:]
		}
		if day >= 12 && day%2 == 0 {
			recent = []string{"Recent: " + checksum, "Recent"}
		}
		builds = append(builds, build(24*day, reportOf("a", append(old, recent...)...)))
	}
	r.deliver(builds...)
	drafts := r.drafts()
	wantEqual(t, len(drafts), 2)
	wantText(t, drafts[0].Body+drafts[1].Body, "in 7 of its 15 runs in the last 14 days (47%)", "in 4 of its 8 runs since then (50%)")
}

func TestARunWithTwoErrorsOfADraftCountsOnce(t *testing.T) {
	r := newResults(t)
	var builds []*ci.Delivery
	for n := range 16 {
		attempts := []string{"A: " + quota, "A: " + checksum}
		if n < 10 {
			attempts = []string{"A"}
		}
		builds = append(builds, build(n, reportOf("a", attempts...)))
	}
	r.deliver(builds...)
	wantText(t, r.drafts()[0].Body, "These 2 errors", "seen in 6 runs", "in 6 of its 6 runs")
}
