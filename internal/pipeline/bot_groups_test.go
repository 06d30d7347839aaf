package pipeline_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// bareBuilds lets the job unit run every six hours, with a pass of the bot after each day.
func (w *botWorld) bareBuilds(times int, fails func(test int) bool) {
	w.t.Helper()
	for days := range slices.Chunk(make([]struct{}, times), 4) {
		var deliveries []*ci.Delivery
		for range days {
			w.advance(6 * time.Hour)
			w.builds++
			deliveries = append(deliveries, storetest.BareRun(w.builds, w.now().Add(-time.Minute), fails))
		}
		w.delivered = append(w.delivered, deliveries...)
		w.deliver(deliveries)
		storetest.Must(w.run())
	}
}

func (w *botWorld) wantIssues(want ...string) {
	w.t.Helper()
	var got []string
	for _, issue := range w.hub.Issues(trackerRepo) {
		got = append(got, string(issue.State)+" "+issue.Title)
	}
	if len(got) != len(want) || !slices.EqualFunc(got, want, strings.Contains) {
		w.t.Fatalf("the issues are %q, want %q", got, want)
	}
}

func newBareWorld(t *testing.T) *botWorld {
	w := newBotWorld(t, "robot")
	w.delivered = nil
	w.newDatabase()
	w.bareBuilds(12, func(int) bool { return false })
	return w
}

func TestBotTendsOneIssueForAGroup(t *testing.T) {
	w := newBareWorld(t)
	w.bareBuilds(4, func(test int) bool { return test < 7 })
	w.wantIssues("and 6 more")
	if body := w.hub.Issues(trackerRepo)[0].Body; !strings.Contains(body, "All 7 began in build `24` of `unit`") || !strings.Contains(body, "`TestCase6`") {
		t.Errorf("the body is:\n%s", body)
	}

	// The breakage outlasts the window and the database. Then all but one are mended, and at last that one too.
	w.bareBuilds(60, func(test int) bool { return test < 7 })
	w.newDatabase()
	w.bareBuilds(12, func(test int) bool { return test == 5 })
	w.wantIssues("open ")
	w.bareBuilds(12, func(int) bool { return false })
	w.wantIssues("closed ")

	replay := storetest.Must(storetest.Query(w.st).Replay(t.Context(), w.project, botdb.Setup{}, time.Time{}, time.Time{}))
	if len(replay.Issues) != 1 || replay.Issues[0].Closed.IsZero() || replay.Issues[0].Reopened != 0 {
		t.Errorf("the replay filed %+v", replay.Issues)
	}
}

func TestBotFilesOnceForASlowMachineAndAgainForAMemberThatPartsWays(t *testing.T) {
	w := newBareWorld(t)
	for range 3 {
		w.bareBuilds(1, func(test int) bool { return test < 50 })
		w.bareBuilds(3, func(int) bool { return false })
	}
	w.wantIssues("and 49 more")
	w.bareBuilds(4, func(test int) bool { return test == 20 })
	w.wantIssues("and 49 more", "open Failing test: TestCase20")
	w.bareBuilds(1, func(test int) bool { return test < 50 })
	w.wantIssues("open ", "open ")
}
