package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

const (
	quota      = "cannot create the instance: regional quota for CPUS is exceeded"
	checksum   = "the segment's checksum does not match its header"
	webhook    = "admission webhook denied the request: the volume may not refer to a source in another namespace or cluster "
	onRestore  = webhook + "during restore"
	onExport   = webhook + "during export"
	onExported = webhook + "during export again"
)

// groups lists the tests of each cluster, as "id: tests".
func (r results) groups() []string {
	tests := map[int64][]string{}
	for _, f := range storetest.Must(storetest.Query(r.st).Failures(r.t.Context(), r.scope(time.Time{}), 0, 5000)) {
		tests[f.ClusterID] = append(tests[f.ClusterID], f.Name)
	}
	var lines []string
	for id, names := range tests {
		slices.Sort(names)
		lines = append(lines, fmt.Sprint(id, ": ", strings.Join(slices.Compact(names), " ")))
	}
	slices.Sort(lines)
	return lines
}

func (r results) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r results) leadsTo(id int64) clusterdb.Cluster {
	return storetest.Must(clusterdb.GetCluster(r.t.Context(), r.st, r.project.ID, id))
}

func (r results) splitOff(from int64, example string) int64 {
	members := storetest.Must(clusterdb.Members(r.t.Context(), r.st, from, 0, 100))
	hash := members[slices.IndexFunc(members, func(m clusterdb.Member) bool { return m.Example == example })].Hash
	return storetest.Must(clusterdb.SplitCluster(r.t.Context(), r.st, r.project.ID, from, []string{hash}))
}

// ageAlgorithm makes all that is stored the work of an earlier version, with other hashes.
func (r results) ageAlgorithm() {
	storetest.Must(r.st.Exec(r.t.Context(), `
		UPDATE signatures SET version = version - 1, hash = decode(md5(hash::text || now()::text), 'hex');
		UPDATE decisions SET hash = decode(md5(hash::text || now()::text), 'hex') WHERE hash <> ''`))
}

func TestMergeAndRename(t *testing.T) {
	r := newResults(t)
	r.deliver(build(1, reportOf("a", "A: "+quota, "B: "+checksum, "C: "+onRestore)))
	r.must(clusterdb.RenameCluster(t.Context(), r.st, r.project.ID, 3, "Restores are refused"))
	r.must(clusterdb.MergeClusters(t.Context(), r.st, r.project.ID, 2, []int64{3}, curation.NoConflict))
	r.must(clusterdb.MergeClusters(t.Context(), r.st, r.project.ID, 1, []int64{3, 2, 1}, curation.NoConflict))
	r.deliver(build(2, reportOf("a", "D: "+onExport)))
	wantEqual(t, r.groups(), []string{"1: A B C D"})
	wantEqual(t, fmt.Sprint(r.leadsTo(3).ID, r.leadsTo(2).Title), "1"+quota)
	r.must(clusterdb.RenameCluster(t.Context(), r.st, r.project.ID, 2, "All"))
	wantEqual(t, r.leadsTo(1).Title, "All")
	r.must(clusterdb.RenameCluster(t.Context(), r.st, r.project.ID, 2, " "))
	wantEqual(t, r.leadsTo(1).Title, quota)

	other := r.sibling("other")
	if err := clusterdb.MergeClusters(t.Context(), other.st, other.project.ID, 1, nil, curation.NoConflict); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("another project's cluster: %v", err)
	}
}

func TestNewVariantsFollowASplit(t *testing.T) {
	r := newResults(t)
	r.deliver(build(1, reportOf("a", "A: "+onRestore, "B: "+onExport)))
	wantEqual(t, r.groups(), []string{"1: A B"})
	r.splitOff(1, onExport)
	r.deliver(build(2, reportOf("a", "C: "+onExported, "D: "+onRestore+" again")))
	wantEqual(t, r.groups(), []string{"1: A D", "2: B C"})
}

func TestRulesClaimPastAndFutureFailures(t *testing.T) {
	r := newResults(t)
	for n := range 5 {
		r.deliver(build(n, reportOf("a", "A: "+quota, "B: "+checksum, "C: "+checksum)))
	}
	rule := curation.Rule{Name: "cloud", Condition: curation.Condition{Text: "quota|throttled"}, Infrastructure: true}
	r.must(clusterdb.PutRule(t.Context(), r.st, r.project.ID, rule, curation.NoConflict))
	r.must(clusterdb.SetConfigRules(t.Context(), r.st, r.project.ID, []curation.Rule{{Name: "only-c", Condition: curation.Condition{Test: "C"}, Issue: "o/r#7"}}, curation.NoConflict))
	r.deliver(build(5, reportOf("a", "D: the disk is throttled", "C: "+quota)))
	wantEqual(t, r.groups(), []string{"2: B", "3: A D", "4: C"})
	r.wantTests("unit A: unknown, 0/5/5", "unit B: broken, 0/5/5, ..0", "unit C: broken, 0/6/6, ..0", "unit D: unknown, 0/1/1")
	var causes []string
	for _, cause := range storetest.Must(storetest.Query(r.st).Causes(t.Context(), r.project.ID, time.Time{})) {
		causes = append(causes, fmt.Sprint(cause.ClusterID, cause.Tied, len(cause.Signatures)))
	}
	wantEqual(t, causes, []string{"4 true 2", "2 false 1"})
	if issues := storetest.Must(issuedb.ClusterIssues(t.Context(), r.st, r.project.ID, []int64{2, 4})); len(issues) != 1 || issues[4][0].Number != 7 {
		t.Errorf("got issues %+v", issues)
	}
	if err := clusterdb.DeleteRule(t.Context(), r.st, r.project.ID, "only-c", curation.NoConflict); !errors.Is(err, clusterdb.ErrConfigRule) {
		t.Errorf("deleting a rule of the config file: %v", err)
	}

	r.must(clusterdb.DeleteRule(t.Context(), r.st, r.project.ID, "cloud", curation.NoConflict))
	r.must(clusterdb.SetConfigRules(t.Context(), r.st, r.project.ID, nil, curation.NoConflict))
	r.deliver()
	wantEqual(t, r.groups(), []string{"1: A C", "2: B C", "5: D"})
	wantEqual(t, []int64{r.leadsTo(3).ID, r.leadsTo(4).ID}, []int64{1, 2})
	wantEqual(t, r.tests(time.Time{}, query.TestFilter{Query: "pkg.A"}), []string{"unit A: broken, 0/5/5, ..0"})
}

func TestReclusteringKeepsIDsTextsAndPeoplesWork(t *testing.T) {
	r := newResults(t)
	r.deliver(build(1, reportOf("a", "A: "+onRestore, "B: "+onExport, "C: "+quota, "D: "+checksum, "E: lease 17 expired at 10:04:11", "F: the pool has no zone")))
	r.deliver(build(2, reportOf("a", "E: lease 93 expired at 11:30:52")))
	r.splitOff(1, onExport)
	r.must(clusterdb.MergeClusters(t.Context(), r.st, r.project.ID, 2, []int64{3}, curation.NoConflict))
	r.must(clusterdb.RenameCluster(t.Context(), r.st, r.project.ID, 4, "Leases expire"))
	r.must(clusterdb.PutRule(t.Context(), r.st, r.project.ID, curation.Rule{Name: "zones", Condition: curation.Condition{Text: "zone"}}, curation.NoConflict))
	r.deliver()
	groups, texts := r.groups(), r.failures()
	wantEqual(t, groups, []string{"1: A", "2: C D", "4: E", "6: B", "7: F"})

	for range 2 {
		r.ageAlgorithm()
		r.deliver()
		wantEqual(t, r.groups(), groups)
		wantEqual(t, r.failures(), texts)
		wantEqual(t, fmt.Sprint(r.leadsTo(3).ID, r.leadsTo(4).Title), "2Leases expire")
		wantEqual(t, storetest.Must(clusterdb.NeedsReclustering(t.Context(), r.st, r.project.ID)), false)
	}
}

func TestOldLinksAndIssuesLeadToTheSuccessor(t *testing.T) {
	r := newResults(t)
	for n := range 5 {
		r.deliver(build(n, reportOf("a", "A: "+onRestore, "B: "+onExport, "B2: "+onExport, "C: "+quota, "D: "+checksum, "D2: "+checksum)))
	}
	// The earlier algorithm kept A from B, and joined C with D.
	storetest.Must(r.st.Exec(t.Context(), `
		INSERT INTO clusters (project_id, title, pattern, generic) SELECT project_id, 'old', '', false FROM clusters WHERE id = 1;
		UPDATE signatures SET cluster_id = 4 WHERE example LIKE '%restore';
		UPDATE signatures SET cluster_id = 2 WHERE cluster_id = 3`))
	r.ageAlgorithm()
	marked := storetest.Must(clusterdb.Members(t.Context(), r.st, 4, 0, 1))[0].Hash

	// A process is killed after its first batch, and new runs arrive.
	storetest.Must(clusterdb.Resign(t.Context(), r.st, r.project.ID, 10))
	wantEqual(t, r.groups(), []string{"1: B B2", "2: C D D2", "4: A"})
	r.deliver(build(5, reportOf("a", "A: "+onRestore, "E: "+onExported)))
	wantEqual(t, r.groups(), []string{"1: A B B2 E", "2: D D2", "5: C"})
	wantEqual(t, fmt.Sprint(r.leadsTo(4).ID, r.leadsTo(2).Title), "1"+checksum)
	if cause := storetest.Must(storetest.Query(r.st).Causes(t.Context(), r.project.ID, time.Time{}))[0]; cause.ClusterID != 1 || !slices.Contains(cause.Signatures, marked) {
		t.Errorf("the hash in an old issue's marker is not among those of %+v", cause)
	}
}

func TestRestartsAndOtherWorkersDoNotChangeClusters(t *testing.T) {
	builds := simulate.Demo(firstStart).Builds()
	slices.SortStableFunc(builds, func(a, b simulate.Build) int { return a.Run.Started.Compare(b.Run.Started) })
	builds = builds[len(builds)-200:]
	whole, shared := newResults(t), newResults(t)
	storetest.Load(t, whole.st, whole.project, builds)

	lasting := []*pipeline.Runner{{Store: shared.st}, {Store: shared.st}}
	for piece := range slices.Chunk(builds, 25) {
		var deliveries []*ci.Delivery
		for _, b := range piece {
			deliveries = append(deliveries, b.Delivery())
		}
		storetest.Must(rundb.NewWriter(shared.st, shared.project.ID).Save(t.Context(), deliveries))
		var workers sync.WaitGroup
		for _, runner := range append(lasting, &pipeline.Runner{Store: shared.st}) {
			workers.Go(func() {
				if err := runner.Analyse(t.Context(), shared.project); err != nil {
					t.Error(err)
				}
			})
		}
		workers.Wait()
	}
	wantEqual(t, shared.groups(), whole.groups())
}

func TestReclusteringWordsTheClustersThatPeopleHaveDecidedOn(t *testing.T) {
	r := newResults(t)
	r.deliver(build(1, reportOf("a", "A: "+quota, "B: "+checksum, "C: "+onRestore, "D: the pool has no zone")))
	r.must(r.merge(curation.NoChange, 2, 1))
	r.must(clusterdb.RenameCluster(t.Context(), r.st, r.project.ID, 3, "Restores are refused"))
	r.must(r.rule("r", curation.Rule{Condition: curation.Condition{Text: "nothing"}}, curation.NoChange))
	r.must(r.merge(curation.NoChange, 5, 4))
	want := []clusterdb.Cluster{r.leadsTo(2), r.leadsTo(3), r.leadsTo(5)}
	storetest.Must(r.st.Exec(t.Context(), `UPDATE clusters SET title = 'old', pattern = 'old' WHERE id < 5; UPDATE signatures SET reason = 'old' WHERE cluster_id = 3`))
	r.ageAlgorithm()
	r.deliver()
	wantEqual(t, []clusterdb.Cluster{r.leadsTo(2), r.leadsTo(3), r.leadsTo(5)}, want)
	for id, want := range map[int64]string{3: "signature", 5: "Its cluster, 4, was merged"} {
		if reason := storetest.Must(clusterdb.Members(t.Context(), r.st, id, 0, 1))[0].Reason; !strings.Contains(reason, want) {
			t.Errorf("the reason in cluster %d is %q", id, reason)
		}
	}
}
