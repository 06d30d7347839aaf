package pipeline_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestTheConfigGivesTheSameClustersInEveryNewDatabase(t *testing.T) {
	const mount = "cannot mount the volume because the storage node refused the attach request from the "
	texts := []string{"the journal is corrupt", "registry refuses anonymous clients", "quota for CPUS is exceeded", "the clock went backwards",
		mount + "scheduler", mount + "kubelet", mount + "operator"}
	hash := func(n int) string { return cluster.Sign("TestOpen", texts[n]).Hash.String() }
	config := &pipeline.Curation{
		Edits: []pipeline.ClusterEdit{
			{Signature: hash(0), Title: "One cause", Merge: []string{"00000000000000000000000000000000", hash(1)}},
			{Signature: hash(4), Title: "Mounts", Split: []string{hash(5), hash(6)}},
		},
		Rules: []pipeline.ConfigRule{{Rule: curation.Rule{Name: "quota", Condition: curation.Condition{Text: "quota"}}, Signature: hash(0)}},
	}
	for _, order := range [][]int{{0, 1, 2, 3, 4, 5, 6}, {6, 5, 4, 3, 2, 1, 0}, {3, 2, 5, 1, 4, 0, 6}} {
		st, project := storetest.New(t)
		runner := &pipeline.Runner{Store: st, Observer: heardNotes{notes: make(chan string, 20)}}
		for step, n := range order {
			// A start, and later a restart.
			if step%5 == 0 {
				if err := runner.Curate(t.Context(), pipeline.Project{Project: project, Curation: config}); err != nil {
					t.Fatal(err)
				}
			}
			storetest.Must(rundb.NewWriter(st, project.ID).Save(t.Context(), []*ci.Delivery{{
				Run:     ci.Run{Job: "unit", Build: fmt.Sprint(step), Kind: ci.Periodic, Started: time.Unix(1700000000+int64(step), 0), Result: ci.Failure},
				Reports: []ci.Report{{Path: "a.xml", Attempts: []ci.Attempt{{Test: "TestOpen", Status: ci.Failed, Text: texts[n]}}}},
			}}))
			if err := runner.Analyse(t.Context(), project); err != nil {
				t.Fatal(err)
			}
		}
		scope := storetest.Must(historydb.NewScope(t.Context(), st, project.ID, "", time.Time{}, time.Time{}))
		got := map[string]int{}
		for _, c := range storetest.Must(storetest.Query(st).Clusters(t.Context(), scope, query.ClusterFilter{Limit: 10})) {
			got[c.Title] = c.Failures
		}
		if len(got) != 4 || got["One cause"] != 3 || got["Mounts"] != 1 || got["TestOpen: "+texts[3]] != 1 {
			t.Errorf("in the order %v the clusters are %v", order, got)
		}
	}
}
