package report_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
)

// longestSeed keeps the fuzzer quick.
const longestSeed = 5000

// fuzzFormat seeds from small inputs and the fixtures that match glob, and requires that whatever is read can be stored.
func fuzzFormat(f *testing.F, behaviours []behaviour, glob string) {
	names, _ := filepath.Glob(filepath.Join("testdata", glob+".*")) // The pattern is sound.
	for _, name := range names {
		behaviours = append(behaviours[:len(behaviours):len(behaviours)], behaviour{input: fixture(f, filepath.Base(name))})
	}
	for _, seed := range behaviours {
		if len(seed.input) < longestSeed {
			f.Add(seed.input)
		}
	}
	f.Fuzz(func(t *testing.T, content string) {
		file, err := report.Read(strings.NewReader(content))
		requireSound(t, file, err)
	})
}

func requireSound(t *testing.T, file report.File, err error) {
	if err != nil && !report.IsBadContent(err) {
		t.Fatal(err)
	}
	stored := file.Report("file", err)
	requireStorable(t, stored.Problem+strings.Join(stored.Warnings, " "))
	for _, attempt := range file.Attempts {
		for _, text := range []string{attempt.Suite, attempt.Test, attempt.Text} {
			requireStorable(t, text)
		}
		failed := attempt.Status == ci.Failed
		if attempt.Test == "" || attempt.Status.String() == "unknown" || attempt.Duration < ci.UnknownDuration || len(attempt.Text) > report.MaxText || !failed && (attempt.Text != "" || attempt.CutOff) {
			t.Fatalf("%+v", attempt)
		}
	}
}

func FuzzJUnit(f *testing.F)      { fuzzFormat(f, junitBehaviours, "go*faults") }
func FuzzTRX(f *testing.F)        { fuzzFormat(f, trxBehaviours, "none") }
func FuzzNUnit(f *testing.F)      { fuzzFormat(f, nunitBehaviours, "none") }
func FuzzXUnit(f *testing.F)      { fuzzFormat(f, xunitBehaviours, "none") }
func FuzzTestNG(f *testing.F)     { fuzzFormat(f, testngBehaviours, "none") }
func FuzzCTRF(f *testing.F)       { fuzzFormat(f, ctrfBehaviours, "none") }
func FuzzGinkgoJSON(f *testing.F) { fuzzFormat(f, ginkgoJSONBehaviours, "ginkgo-hook") }
func FuzzGoJSON(f *testing.F)     { fuzzFormat(f, goJSONBehaviours, "none") }
func FuzzGoText(f *testing.F)     { fuzzFormat(f, goTextBehaviours, "go-*") }
func FuzzGotestsum(f *testing.F)  { fuzzFormat(f, nil, "gotestsum-*") }
func FuzzGinkgoText(f *testing.F) { fuzzFormat(f, ginkgoBehaviours, "ginkgo-*") }
func FuzzPytest(f *testing.F)     { fuzzFormat(f, pytestBehaviours, "pytest-*") }
func FuzzTAP(f *testing.F)        { fuzzFormat(f, tapBehaviours, "none") }

func FuzzRunners(f *testing.F) {
	seeds := slices.Clone(runnerBehaviours)
	for _, name := range runnerLogs(f) {
		seeds = append(seeds, behaviour{input: runnerLog(f, name)})
	}
	fuzzFormat(f, seeds, "none")
}

func FuzzJobLog(f *testing.F) {
	f.Add(asActionsLog(fixture(f, "gotestsum-github-actions.txt"), tapBehaviours[0].input))
	f.Add(ginkgoBehaviours[0].input + pytestBehaviours[0].input + goJSONBehaviours[0].input + goTextBehaviours[0].input)
	f.Fuzz(func(t *testing.T, content string) {
		log, err := report.ReadJobLog(strings.NewReader(content))
		requireSound(t, log.File, err)
		requireStorable(t, reasonOf(log))
	})
}

func FuzzWalk(f *testing.F) {
	f.Add(zipped("a.xml", oneCase, "b", gzipped(tarred("c", oneCase))))
	f.Add(tarred("../a", oneCase))
	f.Fuzz(func(t *testing.T, content string) {
		if err := report.Walk(strings.NewReader(content), func(entry report.Entry) error {
			if requireSound(t, entry.File, entry.Err); strings.Contains("/"+entry.Path+"/", "/../") || strings.HasPrefix(entry.Path, "/") {
				t.Fatalf("the path %q leads out", entry.Path)
			}
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	})
}
