package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/verdict/proof"
)

func TestAClustersPageShowsTheProofOfItsFix(t *testing.T) {
	site, st, project := newSite(t)
	deliver := func(from, to int) {
		for build := from; build <= to; build++ {
			storetest.Deliver(t, st, project, storetest.BareRun(build, now.Add(time.Duration(build-50)*time.Hour), func(test int) bool {
				return test == 0 && build%3 == 0 && build <= 12
			}))
		}
	}
	deliver(1, 14)
	w := walk{Browser: browsertest.New(t), t: t}
	verify := func(v proof.Verification) {
		v.At = now
		if err := clusterdb.AddVerification(t.Context(), st, project.ID, 1, v); err != nil {
			t.Fatal(err)
		}
	}
	shows := func(clean int, parts ...string) {
		t.Helper()
		w.Open(site + "/p/default/clusters/1")
		w.sees(append(parts, fmt.Sprint(clean, " of 17 clean runs"))...)
		if got := w.Value(`String(document.querySelector("#proof progress").value)`); got != fmt.Sprint(clean) {
			t.Errorf("the bar is at %s, want %d", got, clean)
		}
	}
	shows(2, "it struck 4 of 12 runs", "15 more clean runs", "flakeline verify 1 --")
	verify(proof.Verification{Passes: 4, Outcome: proof.SameCause, Commit: "abcdef1234"})
	shows(2, "of commit abcdef12 failed with this cause, at repeat 5")
	verify(proof.Verification{Passes: 17, Outcome: proof.Passed})
	shows(8, "That counts 17 repeats as 8 runs", "weaker evidence")
	deliver(15, 23)
	shows(17, "That rate is ruled out")
}
