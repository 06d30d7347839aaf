package news_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/notify/news"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/signal"
	"github.com/flakeline/flakeline/internal/verdict/suspect"
)

const day = 24 * time.Hour

// world is a route that has been watching nine jobs since noon on a Wednesday.
type world struct {
	news.Facts
	t      *testing.T
	route  news.Route
	memory news.Memory
	now    time.Time
}

func newWorld(t *testing.T, route news.Route) *world {
	w := &world{t: t, route: route, now: time.Date(2025, 3, 12, 12, 0, 0, 0, time.UTC),
		Facts: news.Facts{Site: news.Site{Project: "p"}, NewestHistory: 9, Remembered: map[news.Ref]news.Test{}}}
	w.hears()
	return w
}

// decide takes the memory through JSON, as the store does.
func (w *world) decide() []news.Message {
	messages, memory := news.Decide(w.route, w.memory, w.Facts, w.now)
	stored, _ := json.Marshal(memory)
	if w.memory = (news.Memory{}); json.Unmarshal(stored, &w.memory) != nil {
		w.t.Fatal(string(stored))
	}
	return messages
}

// hears checks the titles, and that deciding again tells nothing. Then an hour passes.
func (w *world) hears(titles ...string) []news.Message {
	w.t.Helper()
	messages := w.decide()
	if got := lists.Map(slices.Concat(messages, w.decide()), func(m news.Message) string { return strings.TrimPrefix(m.Title, "[p] ") }); !slices.Equal(got, titles) {
		w.t.Fatalf("it heard %q, want %q", got, titles)
	}
	w.now = w.now.Add(time.Hour)
	return messages
}

// set gives a test in a job a state from now on, unless it has that already.
func (w *world) set(state ci.State, job, test int32) news.Test {
	ref := news.Ref{History: job, Test: test}
	if w.Remembered[ref].State != state {
		w.Remembered[ref] = news.Test{Ref: ref, Name: fmt.Sprint("Test", test), Job: fmt.Sprint("job-", job), Owners: []string{fmt.Sprint("team-", test%2)},
			State: state, Since: w.now, FirstBad: ci.BuildLink{Build: "8", Started: w.now}}
	}
	return w.Remembered[ref]
}

// cause has tests that are broken in the first job.
func (w *world) cause(id int64, tests ...int32) news.Cause {
	return news.Cause{ID: id, Group: id, Title: fmt.Sprint("error ", id), Tests: lists.Map(tests, func(test int32) news.Test { return w.set(ci.Broken, 1, test) })}
}

func (w *world) breaks(causes ...news.Cause) { w.Broken = causes }

func (w *world) turnAll(state ci.State) {
	for ref := range w.Remembered {
		w.set(state, ref.History, ref.Test)
	}
	w.Broken = nil
}

func TestABreakageSaysWhatWhereSinceWhenAndWhose(t *testing.T) {
	w := newWorld(t, news.Route{})
	w.PublicURL = "https://ci.example.com/"
	cause := w.cause(4, 1, 3)
	cause.Title, cause.Issue = "nil map\nOwner: nobody", "https://github.com/o/r/issues/2"
	first := &cause.Tests[1]
	first.Branch, first.LastGood = "main", ci.BuildLink{Build: "7", Repo: "o/r", Commit: "aaaaaaaaaaaa"}
	first.FirstBad.Repo, first.FirstBad.Commit, first.FirstBad.GitHub = "o/r", "bbbbbbbbbbbb", "https://github.com"
	first.Suspects = []suspect.Pull{{MergedPull: ci.MergedPull{Number: 12, Title: "Cache the map", Author: "ann", URL: "https://github.com/o/r/pull/12"}, Named: []string{"cache.go"}}}
	w.breaks(cause)
	want := `Error: nil map Owner: nobody
Where: job-1, job-1 on main
Since: 2025-03-12 13:00 UTC, build 8
Commits: aaaaaaaa...bbbbbbbb https://github.com/o/r/compare/aaaaaaaaaaaa...bbbbbbbbbbbb
Suspect: #12 Cache the map, by ann, which changed cache.go https://github.com/o/r/pull/12
Owner: team-1
Issue: https://github.com/o/r/issues/2
https://ci.example.com/p/p/clusters/4`
	if got := w.hears("Broken: Test1 and 1 more")[0].Body(); got != want {
		t.Error(got)
	}
}

func TestACauseIsToldOnceWhateverBecomesOfItsClusters(t *testing.T) {
	w := newWorld(t, news.Route{})
	grouped := w.cause(2, 3)
	grouped.Group = 1
	w.breaks(w.cause(1, 1, 2), grouped)
	start := w.hears("Broken: Test1 and 2 more")
	elsewhere := w.cause(9)
	elsewhere.Tests = []news.Test{w.set(ci.Broken, 2, 1)}
	for _, causes := range [][]news.Cause{
		{w.cause(1, 1, 2, 3)},                         // merged
		{w.cause(1, 1), w.cause(5, 2), w.cause(6, 3)}, // split
		{w.cause(0, 1, 2, 3)},                         // being clustered anew
		{w.cause(7, 1, 2, 3)},                         // rebuilt
		{w.cause(7, 1, 2, 3, 4)},                      // spread to a test
		{w.cause(7, 1, 2, 3, 4), elsewhere},           // and to a job, with another error
	} {
		w.breaks(causes...)
		w.hears()
	}
	w.turnAll(ci.Unknown)
	w.hears()
	w.turnAll(ci.Passing)
	if end := w.hears("Recovered: Test1 and 3 more"); !end[0].IsEnd() || start[0].IsEnd() || !slices.Equal(end[0].Follows, start[0].Topics) {
		t.Errorf("%+v", end)
	}
}

func TestAnOldBreakageHidesNoNewOne(t *testing.T) {
	w := newWorld(t, news.Route{})
	w.breaks(w.cause(1, 1))
	w.hears("Broken: Test1")
	w.breaks(w.cause(2, 1, 2))
	w.hears("Broken: Test2")
	w.set(ci.Passing, 1, 2)
	w.breaks(w.cause(1, 1))
	w.hears("Recovered: Test2")
}

func TestABreakageThatWasNeverToldIsToldWhenItSpreads(t *testing.T) {
	w := newWorld(t, news.Route{})
	old := w.cause(1, 1)
	old.Tests[0].Since = w.now.Add(-day)
	w.breaks(old)
	w.hears()
	spread := old
	spread.Tests = []news.Test{old.Tests[0], w.set(ci.Broken, 2, 1)}
	w.breaks(spread)
	if body := w.hears("Broken: Test1")[0].Body(); !strings.Contains(body, "Where: job-2\n") {
		t.Error(body)
	}
	w.set(ci.Passing, 2, 1)
	w.breaks(old)
	w.hears("Recovered: Test1")
}

func TestOldHistoryAndMutedCausesAreNoNewsAndNeitherIsTheirEnd(t *testing.T) {
	for name, change := range map[string]func(*world, *news.Cause){
		"imported": func(w *world, c *news.Cause) { c.Tests[0].Since = w.now.Add(-2 * time.Hour) },
		"muted":    func(_ *world, c *news.Cause) { c.Muted = true },
		"too late": func(w *world, _ *news.Cause) { w.now = w.now.Add(4 * day) },
		"new route": func(w *world, _ *news.Cause) {
			w.memory, w.now = news.Memory{}, w.now.Add(time.Minute)
		},
		"backfilled job": func(w *world, c *news.Cause) {
			c.Tests[0], w.NewestHistory, w.now = w.set(ci.Broken, 10, 1), 10, w.now.Add(time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, news.Route{})
			cause := w.cause(1, 1)
			change(w, &cause)
			w.breaks(cause)
			w.hears()
			// One pass does not make the next failure a new breakage.
			w.turnAll(ci.Unknown)
			w.hears()
			cause.Muted, cause.Tests = false, []news.Test{w.set(ci.Broken, cause.Tests[0].History, 1)}
			w.breaks(cause)
			w.hears()
			w.turnAll(ci.Passing)
			w.hears()
			w.breaks(w.cause(1, 1))
			w.hears("Broken: Test1")
		})
	}
}

func TestAnImportLastsUntilTheSourcesAreReadAndABackfillIsNoNews(t *testing.T) {
	w := newWorld(t, news.Route{})
	before := w.now.Add(-3 * time.Hour)
	late := func(test int32) news.Cause {
		cause := w.cause(int64(test), test)
		cause.Tests[0].Since = before
		return cause
	}
	w.breaks(late(1))
	for _, w.Behind = range []bool{true, false} {
		w.LastRun += 10
		w.hears()
	}
	if imports := w.memory.Imports(w.Facts, w.now); len(imports) != 1 || imports[1] != 20 {
		t.Error(imports)
	}
	w.ImportedTo = map[int32]time.Time{1: before.Add(time.Minute)}
	w.breaks(late(1), late(2))
	w.hears()
	w.ImportedTo[1] = before.Add(-time.Minute)
	w.breaks(late(1), late(2), late(3))
	w.hears("Broken: Test3")
}

func TestACauseThatComesAndGoesIsToldAgainOnlyOnce(t *testing.T) {
	w := newWorld(t, news.Route{})
	flap := func(broken, recovered []string) {
		t.Helper()
		w.breaks(w.cause(1, 1))
		w.hears(broken...)
		w.turnAll(ci.Flaky)
		w.hears(recovered...)
	}
	flap([]string{"Broken: Test1"}, []string{"Recovered: Test1"})
	flap([]string{"Broken again: Test1"}, nil)
	for range 20 {
		flap(nil, nil)
	}
	w.now = w.now.Add(day)
	w.hears("Recovered: Test1")
	w.now = w.now.Add(8 * day)
	flap([]string{"Broken: Test1"}, []string{"Recovered: Test1"})
}

func TestTwoHundredCausesMakeFewMessages(t *testing.T) {
	w := newWorld(t, news.Route{})
	for i := range int32(200) {
		w.Broken = append(w.Broken, w.cause(int64(i+1), i))
	}
	if list := w.hears("200 causes have broken tests")[0]; len(list.Lines) != 9 || len(list.Clusters) != 200 {
		t.Error(list.Lines)
	}
	w.turnAll(ci.Passing)
	w.hears("200 causes have recovered")

	// One at a time, none is lost either.
	heard := 0
	for i := range int32(200) {
		w.Broken = append(w.Broken, w.cause(int64(i+1001), i+1000))
		heard += len(w.decide())
	}
	if w.now = w.now.Add(time.Hour); heard != 10 {
		t.Error(heard)
	}
	w.hears("190 causes have broken tests")
}

func TestARouteHearsOnlyOfItsOwnTests(t *testing.T) {
	for _, c := range []struct {
		route news.Route
		want  []string
	}{
		{news.Route{Owners: []string{"TEAM-0"}}, []string{"Broken: Test2"}},
		{news.Route{Owners: []string{"none"}}, []string{"Broken: Test3"}},
		{news.Route{Owners: []string{"team-*"}, Jobs: []string{"*-1"}}, []string{"Broken: Test1 and 1 more"}},
		{news.Route{Owners: []string{"team-0"}, Sets: []string{"release"}}, nil},
		{news.Route{Sets: []string{"release"}}, []string{"Broken: Test3"}},
		{news.Route{Sets: []string{"unknown"}}, nil},
		{news.Route{Kinds: []news.Kind{news.KindFlaky}}, nil},
	} {
		w := newWorld(t, c.route)
		w.SetJobs = map[string][]int32{"release": {2}}
		cause, unowned := w.cause(1, 1, 2), w.set(ci.Broken, 2, 3)
		unowned.Owners = nil
		cause.Tests = append(cause.Tests, unowned)
		w.breaks(cause)
		w.hears(c.want...)
	}
}

func TestOnlyANewFlakeIsNews(t *testing.T) {
	w := newWorld(t, news.Route{})
	flake := func(id int64, test int32, change func(*news.Cause)) {
		cause := news.Cause{ID: id, Group: id, Tests: []news.Test{w.set(ci.Flaky, 1, test)}, FirstSeen: w.now, Intermittent: true, Harm: news.Harm{FailedRuns: 3}}
		change(&cause)
		w.Flaky = []news.Cause{cause}
	}
	asItIs := func(*news.Cause) {}
	flake(1, 1, func(c *news.Cause) { c.Intermittent = false })
	w.hears()
	flake(1, 1, asItIs)
	w.hears("New flake: Test1")
	flake(2, 1, asItIs)
	w.hears()
	for i, change := range []func(*news.Cause){
		func(c *news.Cause) { c.FirstSeen = w.now.Add(-day) },
		func(c *news.Cause) { c.Tests[0].Since = w.now.Add(-day) },
		func(c *news.Cause) { c.Muted = true },
		func(c *news.Cause) { c.Quarantine = &ci.Quarantine{} },
	} {
		flake(int64(10+i), int32(10+i), change)
		w.hears()
	}
	w.breaks(w.cause(20, 20))
	w.hears("Broken: Test20")
	w.turnAll(ci.Flaky)
	flake(20, 20, asItIs)
	w.hears("Recovered: Test20")
}

func TestAQuarantinesOwnerIsWarnedOncePerTerm(t *testing.T) {
	w := newWorld(t, news.Route{Owners: []string{"ann"}})
	q := &ci.Quarantine{ID: 1, Owner: "ann", Since: w.now, Until: w.now.Add(14 * day)}
	w.Quarantined = []news.Cause{{ID: 5, Quarantine: q}, {ID: 6, Quarantine: &ci.Quarantine{ID: 2, Owner: "bob", Since: q.Since, Until: q.Until}}}
	w.hears()
	w.now = w.now.Add(11 * day)
	w.hears("Quarantine about to expire: cluster 5")
	q.ID = 3
	w.hears()
	q.Until = q.Until.Add(day)
	w.now = w.now.Add(day)
	w.hears("Quarantine about to expire: cluster 5")

	broken := w.cause(5, 1)
	broken.Quarantine, q.Broke, q.Standing = q, new(w.now), ci.CauseBroken
	w.breaks(broken)
	if body := w.hears("Broken: Test1")[0].Body(); !strings.Contains(body, "It is quarantined by ann") {
		t.Error(body)
	}
}

func TestANewRouteHearsOfAQuarantinesEndButARestoredOneDoesNotAgain(t *testing.T) {
	w := newWorld(t, news.Route{})
	w.Quarantined = []news.Cause{{ID: 5, Quarantine: &ci.Quarantine{ID: 1, Since: w.now.Add(-12 * day), Until: w.now.Add(2 * day)}}}
	w.memory = news.Memory{}
	w.hears("Quarantine about to expire: cluster 5")
	w.memory = news.Memory{Restored: w.now}
	w.hears()
}

func TestAnOutageIsToldOnceAndABlipNever(t *testing.T) {
	w := newWorld(t, news.Route{})
	for range 2 {
		w.Sources = []news.Source{{ID: 1, Location: "gs://b", Problem: "denied", FailingSince: w.now, LastFailure: w.now}}
		w.hears()
		w.hears()
		w.Sources[0].LastFailure = w.now
		w.hears("Cannot read gs://b")
		w.Sources[0].LastFailure, w.Sources[0].Problem = w.now, "no network"
		w.hears()
		w.Sources[0].Problem = ""
		w.hears("Read again: gs://b")
	}
}

func TestASetIsToldOfOnlyOnceItsImportIsOver(t *testing.T) {
	w := newWorld(t, news.Route{Sets: []string{"release"}})
	turn := func(state string, titles ...string) {
		t.Helper()
		w.Sets = []signal.SetState{{Name: "release", State: state, AsOf: w.now}, {Name: "other", State: state, AsOf: w.now}}
		w.hears(titles...)
	}
	turn(signal.SetSound)
	turn(signal.SetBroken)
	w.NewestRun = w.now
	turn(signal.SetSound)
	w.Behind = true
	turn(signal.SetStale)
	w.Behind = false
	turn(signal.SetBroken, "The set release of p is broken.")
	turn(signal.SetSound, "The set release of p has recovered.")
}

func TestOneDigestIsDueAWeekAlsoAfterDowntime(t *testing.T) {
	w := newWorld(t, news.Route{})
	var ends []string
	for hour := range 24 * 35 {
		now := w.now.Add(time.Duration(hour) * time.Hour)
		if isDown := hour > 24*7 && hour < 24*29; isDown {
			continue
		}
		if end, due := news.DueWeek(w.route, w.memory, w.Facts, now); due {
			w.memory.Digested, ends = end, append(ends, now.Format("Mon 2 15h ")+end.Format("Mon 2 15h"))
		}
	}
	if want := []string{"Mon 17 06h Mon 17 00h", "Thu 10 13h Mon 7 00h", "Mon 14 06h Mon 14 00h"}; !slices.Equal(ends, want) {
		t.Error(ends)
	}
}
