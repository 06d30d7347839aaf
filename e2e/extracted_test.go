package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/migrations"
)

const kubernetes, firstBadVersion = "kubernetes/kubernetes", 10

func betweenTags(i int) string { return fmt.Sprintf("v1.33.0-alpha.1.%d+c%02d%011d", i, i, 0) }

// downloadedBuilds test one commit of Kubernetes each, and each commit is a release too.
func (m *machine) downloadedBuilds(version func(int) string) (builds []simulate.Build) {
	m.github.AddRepo(kubernetes)
	for i := range firstBadVersion + 4 {
		commit, started := fmt.Sprintf("c%02d%037d", i, 0), time.Now().Add(time.Duration(i-20)*time.Hour)
		m.github.AddCommits(kubernetes, githubtest.Commit{SHA: commit, Pull: ci.MergedPull{Number: 100 + i, Title: "Change"}})
		m.github.Tag(kubernetes, fmt.Sprint("v1.33.0-alpha.", i), commit)
		build := simulate.Build{Version: version(i), Attempts: []ci.Attempt{{Test: "TestPods", Status: ci.Passed}},
			Run: ci.Run{Job: "ci-e2e", Build: fmt.Sprint(i + 1), Started: started, Finished: started.Add(time.Minute), Result: ci.Success}}
		if i >= firstBadVersion {
			build.Run.Result, build.Attempts[0].Status, build.Attempts[0].Text = ci.Failure, ci.Failed, "the pod never became ready"
		}
		builds = append(builds, build)
	}
	return builds
}

func wantTheSuspect(s *server) api.Test {
	s.t.Helper()
	broken := get[api.List[api.Test]](s, "tests?state=broken&branch=master").Items
	if len(broken) != 1 || broken[0].Suspects == nil || len(broken[0].Suspects.Pulls) != 1 {
		s.t.Fatalf("broken on master: %+v", broken)
	}
	wantSame(s.t, "the suspect", 100+firstBadVersion, broken[0].Suspects.Pulls[0].Number)
	return broken[0]
}

func TestAJobThatDownloadsItsBuildHasABranchAndSuspects(t *testing.T) {
	m := newMachine(t)
	m.ingest(bucketFolder(t, m.downloadedBuilds(betweenTags)), "github:"+kubernetes)
	wantTheSuspect(m.serve())
}

func TestAReleasesTagStandsForItsCommit(t *testing.T) {
	m := newMachine(t)
	m.ingest(bucketFolder(t, m.downloadedBuilds(func(i int) string { return fmt.Sprint("v1.33.0-alpha.", i) })), "github:"+kubernetes)
	wantSame(t, "the range", new("https://github.com/kubernetes/kubernetes/compare/v1.33.0-alpha.9...v1.33.0-alpha.10"), wantTheSuspect(m.serve()).CompareURL)
}

func TestSettledBuildsAreDescribedAgainAfterAnUpgrade(t *testing.T) {
	bucket, database := sourcetest.NewBucket(t), pgtest.URL(t)
	m := machineWith(t, "FLAKELINE_DATABASE_URL="+database)
	upload(bucket, m.downloadedBuilds(betweenTags))
	m.ingest(bucketURL)
	// Four of the runs were taken for the helper's.
	execute(t, database, `UPDATE runs SET fingerprint = split_part(fingerprint, '@', 1);
		UPDATE runs SET repo = 'example/tools', commit = '' WHERE build::int BETWEEN 9 AND 12`)
	migration := storetest.Must(fs.Glob(migrations.Files, "*_describe_periodics_again.sql"))[0]
	execute(t, database, string(storetest.Must(fs.ReadFile(migrations.Files, migration))))

	wantParts(t, m.ingest(bucketURL, "github:"+kubernetes), "Stored 0 new runs and updated 4")
	wantSame(t, "runs that are left to look at", 0, execute(t, database, `SELECT FROM runs WHERE NOT settled OR fingerprint NOT LIKE '%@%'`))
	wantTheSuspect(m.serve())
}

func TestAMalformedVersionFileGetsAWarning(t *testing.T) {
	m := newMachine(t)
	folder := bucketFolder(t, m.downloadedBuilds(betweenTags)[:1])
	file := storetest.Must(filepath.Glob(filepath.Join(folder, "logs/*/*/artifacts/metadata.json")))[0]
	writeFile(t, file, `{"job-version": `)
	wantParts(t, m.ingest(folder), "metadata.json: warning: No tested version was read from it", "1 passed")
	writeFile(t, file, `{"job-version": "`+betweenTags(0)+`"}`)
	wantParts(t, m.ingest(folder), "updated 1")
}
