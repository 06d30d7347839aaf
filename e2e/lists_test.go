package e2e

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestListsAndFilesAgreeWithTheServer(t *testing.T) {
	m, bucket, files := newMachine(t), t.TempDir(), t.TempDir()
	builds := simulate.Demo(time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)).Builds()
	builds[0].Attempts = append(builds[0].Attempts, ci.Attempt{Suite: "sheet", Test: "=1+1", Status: ci.Skipped})
	if err := simulate.WriteBucket(bucket, builds); err != nil {
		t.Fatal(err)
	}
	m.ingest("--bot", "off", bucket)
	s := m.serve()
	m.env = append(m.env, "FLAKELINE_SERVER="+s.url)

	for _, command := range [][]string{{"tests"}, {"tests", "--json"}, {"clusters"}, {"tests", "--job", simulate.DemoArmJob, "--state", "flaky"}} {
		served, read := m.run(0, "flakeline", command...), m.run(0, "flakeline", append(command, bucket)...)
		if diff := cmp.Diff(served, read); diff != "" || !strings.Contains(served, "flaky") {
			t.Errorf("%s (-from the server +from the folder):\n%s", command, diff)
		}
	}
	wantParts(t, m.run(1, "flakeline", "tests", files), "nothing to read")

	summary := get[api.Summary](s, "summary")
	attempts := summary.Passed + summary.Failed + summary.Skipped
	const always = "?from=2020-01-01T00:00:00Z&"
	failures := 0
	for _, cluster := range get[api.List[api.Cluster]](s, "clusters"+always).Items {
		failures += cluster.Failures
	}
	m.run(0, "flakeline", "export", files)
	for name, want := range map[string]int64{"runs": int64(summary.Runs), "attempts": attempts, "failures": int64(failures), "issues": 0} {
		file := storetest.Must(os.Open(filepath.Join(files, name+".parquet")))
		if rows := storetest.Must(pqarrow.ReadTable(t.Context(), file, nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)).NumRows(); rows != want {
			t.Errorf("%s.parquet has %d rows, want %d", name, rows, want)
		}
		file.Close()
	}

	stream := storetest.Must(ipc.NewReader(strings.NewReader(s.text("api/v1/projects/default/runs" + always + "format=arrow&limit=1"))))
	stream.Next()
	started := stream.RecordBatch().Column(stream.Schema().FieldIndices("started")[0]).(*array.Timestamp)
	if started.Len() != summary.Runs || !started.Value(0).ToTime(arrow.Microsecond).Equal(*summary.LastRun) {
		t.Errorf("the stream has %d runs, from %s", started.Len(), started.ValueStr(0))
	}

	table := storetest.Must(csv.NewReader(strings.NewReader(s.text("api/v1/projects/default/attempts" + always + "format=csv&job=" + simulate.DemoUnitJob))).ReadAll())
	wantParts(t, fmt.Sprint(table[:40]), "[run job started test_id suite test status duration_ms]", " sheet '=1+1 skipped ]")
	paged := 1
	for cursor := new(""); cursor != nil; {
		page := get[api.List[api.TestAttempt]](s, "attempts"+always+"limit=997&job="+simulate.DemoUnitJob+"&cursor="+*cursor)
		paged, cursor = paged+len(page.Items), page.Next
	}
	if paged != len(table) {
		t.Errorf("the pages have %d rows, and the file %d", paged, len(table))
	}
}
