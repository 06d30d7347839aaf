package store_test

import (
	"database/sql"
	"slices"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// brokenAtFive has builds 1 to 8, of which the last four fail.
func brokenAtFive() (builds []*ci.Delivery) {
	for n := 1; n <= 8; n++ {
		builds = append(builds, build(n, reportOf("a.xml", []string{"A", "A: the lock is stale"}[n/5])))
	}
	return builds
}

func TestARunFromTheFutureTakesItsBuildsPlace(t *testing.T) {
	const years = 10 * 365 * 24 * time.Hour
	for _, c := range []struct {
		ahead     time.Duration
		backwards bool
	}{{years, false}, {years, true}, {5 * time.Hour, false}, {5 * time.Hour, true}} {
		r, builds := newResults(t), brokenAtFive()
		if builds[2].Run.Started = time.Now().Add(c.ahead); c.backwards {
			slices.Reverse(builds)
		}
		for _, delivery := range builds {
			r.deliver(delivery)
		}
		r.wantTests("unit A: broken, 0/4/8, 4..5")
		// Its source reads it again, with the same date.
		builds[slices.IndexFunc(builds, func(d *ci.Delivery) bool { return d.Run.Build == "3" })].Fingerprint += "more"
		r.deliver(builds...)
		r.wantTests("unit A: broken, 0/4/8, 4..5")
		wantEqual(t, r.scope(time.Time{}).To, firstStart.Add(8*time.Hour))
	}
}

func TestARunThatWasStoredWithAFutureDateIsMoved(t *testing.T) {
	url := pgtest.URL(t)
	st := storetest.Must(schema.Open(t.Context(), url))
	t.Cleanup(st.Close)
	r := results{t: t, st: st, project: storetest.Must(st.EnsureProject(t.Context(), "default"))}
	r.deliver(brokenAtFive()...)
	db := storetest.Must(sql.Open("pgx", url))
	defer db.Close()
	storetest.Must(db.ExecContext(t.Context(), `
		UPDATE runs SET started = '2999-01-01' WHERE build = '6';
		UPDATE attempts SET started = '2999-01-01' WHERE run_id = (SELECT id FROM runs WHERE build = '6')`))
	r.deliver()
	wantEqual(t, r.scope(time.Time{}).To, firstStart.Add(8*time.Hour))
	r.wantTests("unit A: broken, 0/4/8, 4..5")
	wantEqual(t, len(r.failures()), 4)
}
