package store_test

import (
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestAnUnreadableReportBelongsToTheSourcesThatHoldItsRun(t *testing.T) {
	st, project := storetest.New(t)
	const page = "https://example.com/example/orchard/actions/runs/1/job/2"
	for build, location := range map[string]string{"periodic": "gs://ci/logs/unit/1", "pull": "gs://ci/pr-logs/pull/7/lint/2", "workflow": page, "uploaded": page} {
		report := ci.Report{Path: "junit.xml", Problem: "it is cut off"}
		if build == "uploaded" {
			report.Version = upload.Mark
		}
		storetest.Deliver(t, st, project, &ci.Delivery{Reports: []ci.Report{report},
			Run: ci.Run{Job: "unit", Build: build, Repo: "example/orchard", Kind: ci.Periodic, Result: ci.Success, Started: time.Now(), Location: location, URL: page}})
	}
	want := map[string]string{"gs://ci/logs": "periodic", "gs://ci/logs/un": "", "gs://ci/pr-logs/directory": "pull", "gs://ci/pr-logs/directory/lint": "pull",
		"gs://ci/pr-logs/directory/unit": "", "actions:Example/Orchard": "workflow", "actions:example/other": "", "github:example/orchard": ""}
	for location := range want {
		storetest.Must(sourcedb.EnsureSource(t.Context(), st, project.ID, location, time.Time{}, time.Time{}))
	}
	sources, elsewhere, err := storetest.Query(st).Sources(t.Context(), project.ID)
	if err != nil || elsewhere.Total != 1 || elsewhere.Rows[0].Build != "uploaded" {
		t.Fatalf("in no source are %+v: %v", elsewhere, err)
	}
	got := map[string]string{}
	for _, source := range sources {
		got[source.Location] = ""
		for _, refusal := range source.Refusals.Rows {
			got[source.Location] += refusal.Build
		}
	}
	wantEqual(t, got, want)
}
