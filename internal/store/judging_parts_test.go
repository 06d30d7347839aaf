package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/store/statedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/verdict"
)

// judged lists all that judging has stored, without ids.
func (r results) judged() []string {
	rows, _ := r.st.Query(r.t.Context(), `
		SELECT concat_ws(' ', 'state', t.name, s.since, s.until, s.state, good.build, '..', bad.build)
		FROM states s JOIN tests t ON t.id = s.test_id LEFT JOIN runs good ON good.id = s.last_good_run LEFT JOIN runs bad ON bad.id = s.first_bad_run
		WHERE t.project_id = $1
		UNION ALL SELECT concat_ws(' ', 'finding', t.name, r.build, a.finding)
		FROM failed_attempts a JOIN tests t ON t.id = a.test_id JOIN runs r ON r.id = a.run_id WHERE a.project_id = $1
		UNION ALL SELECT 'outage ' || build FROM runs WHERE project_id = $1 AND outage ORDER BY 1`, r.project.ID)
	return storetest.Must(pgx.CollectRows(rows, pgx.RowTo[string]))
}

// judgedAnew is judged, after all of that is wiped and made again.
func (r results) judgedAnew() []string {
	storetest.Must(r.st.Exec(r.t.Context(), `
		WITH marked AS (UPDATE histories SET verdict_version = 0 WHERE project_id = $1 RETURNING id),
		     found AS (UPDATE attempts SET finding = 4 WHERE project_id = $1 AND status = 2),
		     turned AS (UPDATE runs SET outage = NOT outage WHERE project_id = $1)
		DELETE FROM states WHERE history_id IN (SELECT id FROM marked)`, r.project.ID))
	r.judge(verdict.Judge)
	return r.judged()
}

func (r results) judge(judge func(verdict.History) verdict.Judgement) {
	r.t.Helper()
	for _, id := range storetest.Must(statedb.UnjudgedHistories(r.t.Context(), r.st, r.project.ID)) {
		if err := statedb.JudgeHistory(r.t.Context(), r.st, r.project.ID, id, judge); err != nil {
			r.t.Fatal(err)
		}
	}
}

// moodyBuilds come at an uneven pace, some in one instant. They test the same code again both soon
// and late, and have outages, and tests that are healthy, flaky, broken or skipped by turns.
func moodyBuilds(random *rand.Rand, kind ci.Kind, count int) (builds []*ci.Delivery) {
	texts := []string{"Open: the journal is corrupt", "Close: a stale lock file remains", "Sync: follower lagged behind its leader",
		"Read: unexpected end of segment", "Seek: offset lies outside any index", "Stat: permission bits were wrong"}
	rates, started := make([]float64, len(texts)), firstStart
	for n := range count {
		var attempts []string
		outage := random.IntN(15) == 0
		for i, failure := range texts {
			if n == 0 || random.IntN(4*(i+2)) == 0 {
				rates[i] = []float64{-1, 0, 0.3, 1}[random.IntN(4)]
			}
			switch name, _, _ := strings.Cut(failure, ":"); {
			case !outage && rates[i] < 0:
				attempts = append(attempts, "-"+name)
			case outage || random.Float64() < rates[i]:
				attempts = append(attempts, failure)
			default:
				attempts = append(attempts, name)
			}
		}
		d, code := build(n, reportOf("a", attempts...)), n
		if random.IntN(4) == 0 {
			code = max(0, n-random.IntN(12))
		}
		started = started.Add([]time.Duration{0, 1, 20, 60, 300}[random.IntN(5)] * time.Minute)
		d.Run.Kind, d.Run.Started, d.Run.Commit = kind, started, fmt.Sprintf("%040x", code+1)
		if kind == ci.Presubmit {
			d.Run.Pulls = []ci.Pull{{Number: code + 1, Head: d.Run.Commit}}
		}
		builds = append(builds, d)
	}
	return builds
}

func TestALongHistoryIsJudgedTheSameHoweverItArrives(t *testing.T) {
	const horizon, runs = 8, 60
	base := newResults(t)
	for seed, kind := range []ci.Kind{ci.Postsubmit, ci.Presubmit} {
		random := rand.New(rand.NewPCG(uint64(seed), 18))
		builds := moodyBuilds(random, kind, runs)
		whole, single, shuffled := base.sibling(fmt.Sprint("whole", seed)), base.sibling(fmt.Sprint("single", seed)), base.sibling(fmt.Sprint("shuffled", seed))
		base.st.Horizon = runs
		whole.deliver(builds...)
		uncut := whole.judged()
		base.st.Horizon = horizon
		want := whole.judgedAnew()
		if slices.Equal(want, uncut) {
			t.Fatal("the horizon made no difference")
		}
		for _, d := range builds {
			single.deliver(d)
		}
		wantEqual(t, single.judged(), want)
		random.Shuffle(runs, func(i, j int) { builds[i], builds[j] = builds[j], builds[i] })
		for piece := range slices.Chunk(builds, 3) {
			shuffled.deliver(piece...)
		}
		wantEqual(t, shuffled.judged(), want)
		// The newest go one by one, which undoes a cut, and then some from anywhere.
		for _, n := range append([]int{59, 58, 57, 56, 55, 54, 53, 52, 51}, random.Perm(51)[:6]...) {
			if err := sourcedb.Memory(base.st, sourcedb.Source{ProjectID: single.project.ID}).ChangeBuilds(t.Context(), "unit", sourcestate.Changes{Withdrawn: []string{fmt.Sprint(n)}}); err != nil {
				t.Fatal(err)
			}
			single.judge(verdict.Judge)
			wantEqual(t, single.judged(), single.judgedAnew())
		}
	}
}

func TestAnOnsetOutlastsTheHorizonAndExpiry(t *testing.T) {
	r := newResults(t)
	var builds []*ci.Delivery
	for n := range 200 {
		attempts := []string{"Close", "Sync"}
		if n >= 10 {
			attempts[0] += ": the lock file is stale"
		}
		if n%3 == 0 && n > 20 {
			attempts[1] += ": the follower lagged behind the leader"
		}
		builds = append(builds, build(n, reportOf("a", attempts...)))
	}
	r.deliver(builds...)
	uncut := r.judged()
	r.st.Horizon = 30
	wantEqual(t, r.judgedAnew(), uncut)
	storetest.Must(rundb.Expire(t.Context(), r.st, r.project.ID, firstStart.Add(96*time.Hour)))
	r.deliver()
	r.wantTests("unit Close: broken, 0/107/108, 9..10", "unit Sync: flaky, 0/36/108, 20..21")
}

func TestABrokenTestOutlastsALongSkip(t *testing.T) {
	r := newResults(t)
	r.st.Horizon = 10
	builds := strip("..........FFFFF" + strings.Repeat("s", 50) + "F" + strings.Repeat("s", 50) + "...")
	r.deliver(builds[:65]...)
	r.wantTests("unit Open: broken, 0/5/15, 9..10")
	r.deliver(builds[65:116]...)
	r.wantTests("unit Open: broken, 0/6/16, 9..10")
	r.deliver(builds[116:]...)
	r.wantTests("unit Open: passing, 0/6/19")
}

func TestANewRunIsJudgedWithoutTheOldOnes(t *testing.T) {
	const horizon = 10
	r := newResults(t)
	r.st.Horizon = horizon
	builds := strip(strings.Repeat("..F", 40))
	r.deliver(builds[:100]...)
	for _, d := range builds[100:] {
		storetest.Must(rundb.NewWriter(r.st, r.project.ID).Save(t.Context(), []*ci.Delivery{d}))
		replayed := 0
		r.judge(func(h verdict.History) verdict.Judgement {
			replayed += len(h.Runs)
			return verdict.Judge(h)
		})
		// The run after a cut also closes the part before it.
		if replayed <= horizon || replayed > 3*horizon+1 {
			t.Errorf("build %s replayed %d runs", d.Run.Build, replayed)
		}
	}
}

// BenchmarkJudging has 50 tests, of which 20 fail one run in 20. Its baseline has no horizon.
func BenchmarkJudging(b *testing.B) {
	for _, runs := range []int{4000, 40_000} {
		b.Run(fmt.Sprint(runs), func(b *testing.B) {
			st, project := storetest.New(b)
			r, random := results{t: b, st: st, project: project}, rand.New(rand.NewPCG(1, 1))
			var builds []*ci.Delivery
			var last time.Time
			for n := range runs {
				attempts := make([]string, 50)
				for i := range attempts {
					if attempts[i] = fmt.Sprint("Test", i); i < 20 && random.IntN(20) == 0 {
						attempts[i] += ": the follower lagged behind the leader"
					}
				}
				// Both histories end at one time, and so equally far from a cut.
				d := build(n, reportOf("a", attempts...))
				last = firstStart.Add(time.Duration(n+1-runs) * 15 * time.Minute)
				d.Run.Started, d.Fingerprint = last, ""
				if builds = append(builds, d); len(builds) == 1000 {
					storetest.Must(rundb.NewWriter(st, project.ID).Save(b.Context(), builds))
					builds = nil
				}
			}
			r.deliver(builds...)
			storetest.Must(st.Exec(b.Context(), `ANALYZE`))
			for _, way := range []struct {
				name    string
				horizon int
				from    time.Time
			}{{"all-baseline", runs, time.Time{}}, {"one-run-baseline", runs, last}, {"all", verdict.Horizon, time.Time{}}, {"one-run", verdict.Horizon, last}} {
				b.Run(way.name, func(b *testing.B) {
					judgeFrom := func(from time.Time) {
						storetest.Must(st.Exec(b.Context(), `UPDATE histories SET judge_from = $1`, from))
						results{t: b, st: st, project: project}.judge(verdict.Judge)
					}
					st.Horizon = way.horizon
					judgeFrom(time.Time{})
					for b.Loop() {
						judgeFrom(way.from)
					}
				})
			}
		})
	}
}
