package e2e

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
)

const (
	repo      = "example/orchard"
	bucketURL = "gs://" + sourcetest.BucketName
)

// breakage has 60 builds of ci-unit, 12 hours apart. TestClose fails from build 1055 on.
func breakage() []simulate.Build {
	return simulate.Scenario{
		Repo: repo, End: time.Now().Add(-6 * time.Hour), Span: 59 * 12 * time.Hour,
		Jobs: []simulate.Job{
			{Name: "ci-unit", Kind: ci.Periodic, Every: 12 * time.Hour, Suite: "journal", Tests: []string{"TestOpen", "TestClose"}},
			{Name: "ci-canary", Kind: ci.Periodic, Every: 10 * 24 * time.Hour, Suite: "journal", Tests: []string{"TestOpen"}},
			{Name: "pull-unit", Kind: ci.Presubmit, Every: 5 * 24 * time.Hour, Suite: "journal", Tests: []string{"TestOpen"}},
		},
		Faults: []simulate.Fault{{Tests: []string{"TestClose"}, Began: 48 * time.Hour, Rate: 1,
			Text: func(*rand.Rand) string { return "close_test.go:31: the segment's checksum does not match its header" }}},
	}.Builds()
}

func upload(bucket *sourcetest.Bucket, builds []simulate.Build) {
	for _, build := range builds {
		files := sourcetest.Files{}
		for name, content := range simulate.BucketFiles(sourcetest.BucketName, []simulate.Build{build}) {
			files[name] = string(content)
		}
		bucket.Upload(build.Run.Finished, files)
	}
}

func TestFromABucketToAnIssue(t *testing.T) {
	bucket := sourcetest.NewBucket(t)
	upload(bucket, breakage())
	m := newMachine(t)
	m.github.AddRepo(repo)
	m.github.AddIssue(repo, ci.Issue{Title: "Document the journal"})
	read := []string{"--exclude-job", "*-canary", bucketURL, "github:" + repo}

	wantParts(t, m.ingest(append(read, "--dry-run")...), "14 days", "ci-unit\t1059\t"+bucketURL+"/logs/ci-unit/1059", "31 new builds of 2 jobs", "Nothing was stored")
	wantParts(t, m.ingest(read...), "14 days", "Stored 31 new runs", "Broken: 1 test", "since build 1055", "Drafted, not filed: 1 issue", "--bot-repo "+repo)
	if writes := m.github.Writes(); len(writes) > 0 {
		t.Fatalf("plan wrote %v", writes)
	}
	if requests := bucket.Requests(); slices.ContainsFunc(requests, func(r string) bool { return strings.Contains(r, "canary") }) {
		t.Errorf("an excluded job was looked at: %v", requests)
	}

	live := append(read, "--bot", "live", "--bot-repo", repo)
	wantParts(t, m.ingest(live...), "No new runs", "Filed in "+repo+": 1 issue")
	if requests := bucket.Requests(); slices.ContainsFunc(requests, func(r string) bool { return strings.HasPrefix(r, "get ") }) {
		t.Errorf("a second pass read files again: %v", requests)
	}
	m.ingest(live...)
	wantParts(t, m.ingest(append(live, "--since", "all")...), "Stored 35 new runs")
	issues := m.github.Issues(repo)
	if len(issues) != 2 || len(m.github.Writes()) != 1 {
		t.Fatalf("got issues %+v after writes %v", issues, m.github.Writes())
	}
	wantParts(t, issues[1].Title+issues[1].Body, "TestClose", "ci-unit", "1055", "checksum does not match", "/compare/")

	s := m.serve()
	if clusters := get[api.List[api.Cluster]](s, "clusters").Items; len(clusters) != 1 || len(clusters[0].Issues) != 1 || clusters[0].Issues[0].Number != 2 {
		t.Errorf("got clusters %+v", clusters)
	}
	if got := get[api.List[api.Issue]](s, "issues?q=journal&repo="+repo).Items; len(got) == 0 || get[api.Summary](s, "summary").Issues != 2 {
		t.Errorf("got issues %+v", got)
	}
}

func TestTheServerKeepsABucketUpToDateAndFiles(t *testing.T) {
	bucket, builds := sourcetest.NewBucket(t), breakage()[:60]
	upload(bucket, builds[:55])
	m := newMachine(t)
	m.github.AddRepo(repo)
	s := m.serve("--interval", "300ms", "--bot", "live", "--bot-repo", repo, bucketURL)
	eventually(t, "the first builds are stored", func() bool { return get[api.Summary](s, "summary").Runs == 23 })
	upload(bucket, builds[55:])
	eventually(t, "an issue is filed", func() bool { return len(m.github.Issues(repo)) > 0 })
	eventually(t, "the rest are judged", func() bool {
		broken := get[api.List[api.Test]](s, "tests?state=broken").Items
		return len(broken) == 1 && broken[0].Failures == 5 && *broken[0].FirstBadBuild == "1055"
	})
	wantParts(t, s.text("metrics"), `route="/api/v1/projects/{project}/summary"`)
	s.stop()
	if issues := m.github.Issues(repo); len(issues) != 1 {
		t.Errorf("got issues %+v", issues)
	}
}
