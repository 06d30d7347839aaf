package store_test

import (
	"testing"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
)

func matching(text string) curation.Rule {
	return curation.Rule{Condition: curation.Condition{Text: text}}
}

func ruled(t *testing.T, text string) results {
	r := newResults(t)
	r.deliver(build(1, reportOf("a", "A: "+quota, "B: "+checksum)))
	r.must(r.rule("r", matching(text), curation.NoChange))
	return r
}

func TestEditingARuleLeavesDecisionsWithTheirFailures(t *testing.T) {
	for review, want := range map[curation.Review]string{curation.Dismissed: "1: A muted dismissed", curation.Approved: "1: A muted approved"} {
		r := ruled(t, "quota")
		r.mute(3)
		r.review(3, review)
		r.must(r.rule("r", matching("regional quota"), curation.NoChange))
		r.deliver(build(2, reportOf("a", "A: no regional quota is left for disks")))
		wantEqual(t, r.decided(), []string{"2: B", "3" + want[1:]})

		r.must(r.rule("r", matching("checksum"), curation.NoChange))
		wantEqual(t, r.decided(), []string{want, "3: B", "4" + want[1:]})
	}
}

func TestEditingARuleAsksBeforeATitleHeadsOtherFailures(t *testing.T) {
	r := ruled(t, "quota")
	r.must(clusterdb.RenameCluster(t.Context(), r.st, r.project.ID, 3, "Out of CPUs"))
	r.must(r.rule("r", matching("regional quota"), curation.NoChange))
	wantEqual(t, effectsIn(r.rule("r", matching("checksum"), curation.NoConflict)), []string{"title 3"})
	wantEqual(t, r.groups(), []string{"2: B", "3: A"})

	// Nor can it get there by way of an empty cluster.
	r.must(r.rule("r", matching("nothing"), curation.NoConflict))
	wantEqual(t, effectsIn(r.rule("r", matching("checksum"), curation.NoConflict)), []string{"title 3"})
	r.must(r.rule("r", matching("checksum"), curation.AnyChange))
	wantEqual(t, r.groups(), []string{"1: A", "3: B"})
}

func TestEditingARuleAsksBeforeItEndsAMuteThatAwaitsFailures(t *testing.T) {
	r := ruled(t, "nothing")
	r.mute(3)
	wantEqual(t, effectsIn(r.rule("r", matching("checksum"), curation.NoConflict)), []string{"mute 3"})
	r.must(r.rule("r", matching("checksum"), curation.AnyChange))
	wantEqual(t, r.decided(), []string{"1: A", "3: B"})
}
