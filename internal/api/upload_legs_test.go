package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// sent is an upload's query and body.
type sent [2]string

// recordOf sends uploads to one build of a new project, and describes each of its runs, oldest first, as "RESULT PASSED/FAILED".
// It adds "flaked" for each failure that did, and "incomplete".
type recordOf func(uploads ...sent) string

func newRecordOf(t *testing.T) recordOf {
	st, post := uploadServer(t)
	projects := 0
	return func(uploads ...sent) string {
		projects++
		for _, upload := range uploads {
			if status, reply := post(fmt.Sprintf("p%d/uploads?job=unit&build=1&pull=5&%s", projects, upload[0]), upload[1]); status != http.StatusOK {
				t.Fatal(reply)
			}
		}
		project := storetest.Must(st.Project(t.Context(), fmt.Sprint("p", projects)))
		runs := storetest.Must(historydb.PullRuns(t.Context(), st, project.ID, "", 5, 10))
		slices.SortFunc(runs, func(a, b historydb.Run) int { return a.Try - b.Try })
		lines := make([]string, len(runs))
		for i, run := range runs {
			lines[i] = fmt.Sprintf("%s %d/%d", run.Result, run.Passed, run.Failed)
			for _, failure := range storetest.Must(historydb.RunFailures(t.Context(), st, run.ID, 0, 0, 10)) {
				if failure.Flaked {
					lines[i] += " flaked"
				}
			}
			if run.Unreadable > 0 {
				lines[i] += " incomplete"
			}
		}
		return strings.Join(lines, ", ")
	}
}

type recordCase struct {
	uploads []sent
	want    string
}

// wantEitherWay sends each case forwards and backwards, and then all of it again.
func (record recordOf) wantEitherWay(t *testing.T, cases map[string]recordCase) {
	t.Helper()
	for name, c := range cases {
		backwards := slices.Clone(c.uploads)
		slices.Reverse(backwards)
		for _, uploads := range [][]sent{c.uploads, backwards, slices.Concat(c.uploads, c.uploads)} {
			if got := record(uploads...); got != c.want {
				t.Errorf("%s: got %q, want %q, of %q", name, got, c.want, uploads)
			}
		}
	}
}

func TestOnlyAPassInItsOwnLegMakesAFailureAFlake(t *testing.T) {
	red, green := junitOf("A!", "B"), junitOf("A", "B")
	newRecordOf(t).wantEitherWay(t, map[string]recordCase{
		"two shards":        {[]sent{{"shard=1", red}, {"shard=2", green}}, "failure 3/1"},
		"two legs":          {[]sent{{"leg=linux", red}, {"leg=mac", green}}, "failure 3/1"},
		"unknown legs":      {[]sent{{"leg=*", red}, {"leg=*", green}}, "failure 3/1"},
		"the suite again":   {[]sent{{"shard=1&leg=linux", red}, {"shard=1&leg=linux", green}}, "failure 3/1 flaked"},
		"nothing is named":  {[]sent{{"", red}, {"", green}}, "failure 3/1 flaked"},
		"a rerun's stage":   {[]sent{{"leg=test", red}, {"leg=rerun", junitOf("A")}}, "success 2/1 flaked"},
		"one leg stays red": {[]sent{{"shard=1", red}, {"shard=2", red}, {"shard=2", green}}, "failure 4/2"},
	})
}

func TestARetryAnswersForItsOwnLeg(t *testing.T) {
	record := newRecordOf(t)
	red, green := junitOf("A!", "B"), junitOf("A", "B")
	job := func(leg, id string, try int, body string) sent {
		return sent{fmt.Sprintf("leg=%s&shard=%s&attempt=%d&shard_attempt=%[3]d", leg, id, try), body}
	}
	for name, c := range map[string]recordCase{
		"the lost leg":         {[]sent{job("a", "1", 1, red), job("b", "3", 2, green)}, "failure 3/1"},
		"the green leg":        {[]sent{job("a", "1", 1, red), job("b", "2", 1, green), job("b", "3", 2, green)}, "failure 5/1"},
		"the red leg":          {[]sent{job("a", "1", 1, red), job("b", "2", 1, green), job("a", "3", 2, green)}, "success 5/1 flaked"},
		"the only leg":         {[]sent{job("a", "1", 1, red), job("a", "2", 2, green)}, "failure 1/1, success 2/0"},
		"a slow leg ends last": {[]sent{job("a", "1", 1, red), job("a", "3", 2, green), job("b", "2", 1, red)}, "failure 1/1, failure 3/1"},
		"legs that look alike": {[]sent{job("a", "1", 1, red), job("a", "2", 1, green), job("a", "3", 2, green)}, "failure 3/1, success 2/0"},
	} {
		for _, uploads := range [][]sent{c.uploads, slices.Concat(c.uploads, c.uploads)} {
			if got := record(uploads...); got != c.want {
				t.Errorf("%s, %d uploads: got %q, want %q", name, len(uploads), got, c.want)
			}
		}
	}
}
