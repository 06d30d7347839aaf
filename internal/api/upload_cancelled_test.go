package api

import (
	"slices"
	"testing"

	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestACancelledPartTakesBackNoFailure(t *testing.T) {
	red, green, begun := junitOf("A", "B!"), junitOf("A", "B"), junitOf("A")
	const first, second, third = "shard=unit&shard_attempt=1", "shard=unit&shard_attempt=2", "shard=unit&shard_attempt=3"
	const cancelled = "&result=aborted"
	newRecordOf(t).wantEitherWay(t, map[string]recordCase{
		"a failed job's retry":    {[]sent{{first + "&result=failure", green}, {second + cancelled, begun}}, "failure 3/0"},
		"a red report's retry":    {[]sent{{first, red}, {second + cancelled, begun}}, "failure 2/1"},
		"with no report":          {[]sent{{first, red}, {second + cancelled, ""}}, "failure 1/1"},
		"the word comes later":    {[]sent{{first, red}, {second, begun}, {second + cancelled, begun}}, "failure 2/1"},
		"a killed job's retry":    {[]sent{{first + "&exit_code=137", begun}, {second + cancelled, begun}}, "failure 2/0"},
		"it got past the failure": {[]sent{{first, red}, {second + cancelled, junitOf("B")}}, "failure 2/1 flaked"},
		"a green job's retry":     {[]sent{{first, green}, {second + cancelled, red}}, "aborted 3/1 flaked"},
		"and then a whole retry":  {[]sent{{first + "&result=failure", red}, {second + cancelled, begun}, {third, green}}, "success 4/1 flaked"},
		"another shard":           {[]sent{{"shard=1", red}, {"shard=2" + cancelled, begun}}, "failure 2/1"},
		"another leg":             {[]sent{{"leg=mac", red}, {"leg=bsd" + cancelled, begun}}, "failure 2/1"},
		"beside a green shard":    {[]sent{{"shard=1", green}, {"shard=2" + cancelled + "&exit_code=143", begun}}, "aborted 3/0"},
	})
}

func TestAFailedRunWithACancelledShardIsNotWhole(t *testing.T) {
	st, post := uploadServer(t)
	post("p/uploads?job=unit&build=1&shard=1", junitOf("A!"))
	post("p/uploads?job=unit&build=1&shard=2&result=aborted", junitOf("B"))
	project := storetest.Must(st.Project(t.Context(), "p"))
	run := storetest.Must(historydb.GetRun(t.Context(), st, project.ID, storetest.Must(historydb.FindRun(t.Context(), st, project.ID, "unit", "1"))))
	if got := storetest.Must(storetest.Query(st).RunVerdict(t.Context(), project.ID, run)).Obstacles; !slices.Contains(got, "A part of the run was cancelled.") {
		t.Errorf("the obstacles are %q", got)
	}
}
