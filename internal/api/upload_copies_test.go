package api

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestTwoFormatsCountOnceInSeparateUploads(t *testing.T) {
	const (
		junit   = `<testsuite><testcase classname="m/a" name="TestA"><failure>stale</failure></testcase><testcase classname="m/a" name="TestB"/></testsuite>`
		console = "=== RUN   TestA\n--- FAIL: TestA (0.00s)\n=== RUN   TestB\n--- PASS: TestB (0.00s)\nFAIL\nFAIL\tm/a\t0.1s\n"
		rerun   = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tm/a\t0.1s\n"
	)
	st, post := uploadServer(t)
	for build, test := range []struct {
		// Each upload is a shard and a body.
		uploads [][2]string
		want    string
	}{
		{[][2]string{{"", junit}, {"", console}, {"", console}}, "failure 1 1"},
		{[][2]string{{"", console}, {"", junit}, {"", console}}, "failure 1 1"},
		{[][2]string{{"linux", junit}, {"mac", console}}, "failure 2 2"},
		{[][2]string{{"", junit}, {"", rerun}}, "success 2 1"},
	} {
		for _, sent := range test.uploads {
			if status, reply := post(fmt.Sprintf("shop/uploads?job=unit&build=%d&shard=%s&name=%d", build, sent[0], len(sent[1])), sent[1]); status != http.StatusOK {
				t.Fatal(reply)
			}
		}
		project := storetest.Must(st.Project(t.Context(), "shop"))
		run := storetest.Must(historydb.GetRun(t.Context(), st, project.ID, storetest.Must(historydb.FindRun(t.Context(), st, project.ID, "unit", fmt.Sprint(build)))))
		if got := fmt.Sprintf("%s %d %d", run.Result, run.Passed, run.Failed); got != test.want {
			t.Errorf("build %d: got %s, want %s", build, got, test.want)
		}
	}
}
