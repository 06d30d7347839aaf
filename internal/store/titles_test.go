package store_test

import (
	"testing"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
)

func TestATitleNamesItsTestWhileTheClusterHasOnlyOne(t *testing.T) {
	r := newResults(t)
	titles := func(want ...string) {
		t.Helper()
		for i, title := range want {
			wantEqual(t, r.leadsTo(int64(i+1)).Title, title)
		}
	}
	const journal = "the journal has no header"
	r.deliver(build(1, reportOf("a", "A[x]: "+quota, "A[y]: "+quota, "B: "+checksum, "C: "+journal)))
	titles("pkg A: "+quota, "pkg B: "+checksum, "pkg C: "+journal)

	r.must(clusterdb.MergeClusters(t.Context(), r.st, r.project.ID, 2, []int64{3}, curation.NoConflict))
	r.deliver(build(2, reportOf("a", "D: "+quota)))
	titles(quota, checksum)

	r.must(clusterdb.UnmergeCluster(t.Context(), r.st, r.project.ID, 3))
	r.must(clusterdb.RenameCluster(t.Context(), r.st, r.project.ID, 3, "Torn journals"))
	r.deliver(build(3, reportOf("a", "E: "+journal)))
	titles(quota, "pkg B: "+checksum, "Torn journals")

	r.ageAlgorithm()
	r.deliver()
	titles(quota, "pkg B: "+checksum, "Torn journals")

	r.must(clusterdb.PutRule(t.Context(), r.st, r.project.ID, curation.Rule{Name: "e", Condition: curation.Condition{Test: "E"}, Cluster: 2}, curation.AnyChange))
	r.deliver()
	titles(quota, checksum)
}
