package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
)

func TestABreakageNamesThePullRequestsMergedInItsRange(t *testing.T) {
	const firstBad = 10
	commit := func(build int) string { return fmt.Sprintf("c%039x", build) }
	for _, program := range []string{"ingest", "server"} {
		t.Run(program, func(t *testing.T) {
			m, bucket := newMachine(t), t.TempDir()
			for build := range firstBad + 4 {
				failure, result := "", "SUCCESS"
				if build >= firstBad {
					failure, result = "<failure>pkg/pick/basket.go:12: the basket has lost its handle</failure>", "FAILURE"
				}
				folder, started := filepath.Join(bucket, "logs/ci-unit", fmt.Sprint(100+build)), 1700000000+3600*build
				writeFile(t, filepath.Join(folder, "started.json"), fmt.Sprintf(`{"timestamp": %d, "repos": {"example/orchard": "main"}, "repo-commit": %q}`, started, commit(build)))
				writeFile(t, filepath.Join(folder, "finished.json"), fmt.Sprintf(`{"timestamp": %d, "result": %q}`, started+60, result))
				writeFile(t, filepath.Join(folder, "artifacts/junit.xml"), `<testsuite><testcase classname="pick" name="TestBasket">`+failure+`</testcase></testsuite>`)
			}
			merge := func(sha string, number int, file string) githubtest.Commit {
				return githubtest.Commit{SHA: sha, Pull: ci.MergedPull{Number: number, Title: "Change", Author: "picker", Files: []string{file}}}
			}
			m.github.AddRepo("example/orchard")
			m.github.AddCommits("example/orchard", merge(commit(firstBad-1), 1, "pkg/pick/basket.go"), merge("a2", 2, "pkg/pick/basket.go"),
				merge(commit(firstBad), 3, "README.md"), merge(commit(firstBad+1), 4, "pkg/pick/basket.go"))
			sources := []string{bucket, "github:example/orchard"}
			if program == "ingest" {
				m.ingest(sources...)
				sources = nil
			} else {
				sources = append([]string{"--interval", "1s"}, sources...)
			}
			s := m.serve(sources...)
			var broken []api.Test
			eventually(t, "the range is read", func() bool {
				broken = get[api.List[api.Test]](s, "tests?state=broken").Items
				return len(broken) == 1 && broken[0].Suspects != nil
			})
			var got []string
			for _, pull := range broken[0].Suspects.Pulls {
				got = append(got, fmt.Sprint(pull.Number, pull.NamedFiles))
			}
			if diff := cmp.Diff([]string{"2 [pkg/pick/basket.go]", "3 []"}, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
