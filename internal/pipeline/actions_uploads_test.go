package pipeline_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestAJobThatUploadedUnderAnotherNameCountsOnce(t *testing.T) {
	// sent is an upload in the fifth minute. link is the place of the job that it links to, from 1.
	type sent struct {
		job, shard, log string
		link            int
	}
	early := greenJob("Lint")
	early.Takes = time.Minute
	for name, test := range map[string]struct {
		jobs    []githubtest.Job
		uploads []sent
		want    []string
	}{
		"by its link": {[]githubtest.Job{greenJob("Lint"), redJob("Unit")}, []sent{{job: "mine", shard: "", log: redLog, link: 2}},
			[]string{"CI / Lint: success 1/0", "mine: failure 0/1"}},
		"by the time": {[]githubtest.Job{early, redJob("Unit")}, []sent{{job: "CI / test", shard: "", log: redLog, link: 0}},
			[]string{"CI / Lint: success 1/0", "CI / test: failure 0/1"}},
		"by its matrix values": {[]githubtest.Job{greenJob("Unit (mac)"), redJob("Unit (linux)")}, []sent{{job: "CI / test (linux)", shard: "1", log: redLog, link: 0}},
			[]string{"CI / Unit (mac): success 1/0", "CI / test (linux): failure 0/1"}},
		"legs of one name": {[]githubtest.Job{greenJob("Unit"), redJob("Unit")}, []sent{{job: "CI / Unit", shard: "0", log: greenLog, link: 1}, {job: "CI / Unit", shard: "1", log: redLog, link: 2}},
			[]string{"CI / Unit: failure 1/1"}},
		"legs with one --job": {[]githubtest.Job{early, greenJob("Unit (1)"), redJob("Unit (2)")}, []sent{{job: "mine", shard: "0", log: greenLog, link: 0}, {job: "mine", shard: "1", log: redLog, link: 0}},
			[]string{"CI / Lint: success 1/0", "mine: failure 1/1"}},
		"a leg that failed and sent nothing": {[]githubtest.Job{greenJob("Unit (1)"), redJob("Unit (2)"), redJob("Unit (3)")},
			[]sent{{job: "mine", shard: "0", log: greenLog, link: 1}, {job: "mine", shard: "1", log: redLog, link: 2}},
			[]string{"CI / Unit (2): failure 0/0", "CI / Unit (3): failure 0/0", "mine: failure 1/1"}},
		"a failure after the upload": {[]githubtest.Job{redJob("Unit")}, []sent{{job: "mine", shard: "", log: greenLog, link: 1}},
			[]string{"CI / Unit: failure 0/0", "mine: success 1/0"}},
		"two jobs fit, so neither is lost": {[]githubtest.Job{greenJob("Lint"), redJob("Unit")}, []sent{{job: "mine", shard: "", log: redLog, link: 0}},
			[]string{"CI / Lint: success 1/0", "CI / Unit: failure 0/1", "mine: failure 0/1"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newActionsWorld(t)
			id := w.add(time.Hour, test.jobs...)
			jobs := storetest.Must(w.runner.GitHub.Jobs(t.Context(), actionsRepo, id, 1))
			for _, s := range test.uploads {
				run := ci.Run{Job: s.job, Build: fmt.Sprint(id), Try: 1, Repo: actionsRepo, Branch: "main"}
				if s.link > 0 {
					run.URL = jobs[s.link-1].URL
				}
				reports := []ci.Report{storetest.Must(report.Read(strings.NewReader(s.log))).Report("test.log", nil)}
				if _, _, err := rundb.NewWriter(w.runner.Store, w.project.ID).SaveUpload(t.Context(), upload.Upload{Run: run, Shard: s.shard, Reports: reports}, w.now.Add(-55*time.Minute)); err != nil {
					t.Fatal(err)
				}
			}
			w.pass()
			w.pass()
			w.wantRuns(test.want...)
		})
	}
}
