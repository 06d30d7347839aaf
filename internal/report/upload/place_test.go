package upload

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
)

// keptAfter uploads files of one name, each a list of tests in which "!" marks a failure, and gives those that the run keeps.
// A file that ends in "#" is damaged, and one that ends in "…" was cut off.
func keptAfter(shard string, files []string) (kept []string) {
	var stored []ci.Report
	for _, file := range files {
		report := ci.Report{Path: "junit.xml", Hash: xxh3.HashString128(file).Bytes()}
		if strings.HasSuffix(file, "#") {
			report.Problem = "It is damaged."
		} else if strings.HasSuffix(file, "…") {
			report.Unfinished = "It ends early."
		}
		for _, word := range strings.Fields(strings.TrimRight(file, "#…")) {
			attempt := ci.Attempt{Test: strings.TrimSuffix(word, "!"), Status: ci.Passed}
			if attempt.Test != word {
				attempt.Status = ci.Failed
			}
			report.Attempts = append(report.Attempts, attempt)
		}
		report, isNew := place(report, Upload{Shard: shard}, stored)
		report.Attempts = nil
		if at := slices.IndexFunc(stored, func(old ci.Report) bool { return old.Shard == report.Shard }); isNew && at >= 0 {
			stored[at], kept[at] = report, file
		} else if isNew {
			stored, kept = append(stored, report), append(kept, file)
		}
	}
	return kept
}

func TestAQuietLogIsReplacedOnlyByOneWithItsPackages(t *testing.T) {
	first, _ := place(ci.Report{Path: "go.txt", Console: true, Shown: ci.JoinSuites(ci.GoPackage("m/a"))}, Upload{}, nil)
	for shown, want := range map[ci.Suites]bool{ci.GoPackage("m/b"): false, ci.GoPackage("m/a") + ci.GoPackage("m/b"): true} {
		later := ci.Report{Console: true, Shown: ci.JoinSuites(shown), Attempts: []ci.Attempt{{Test: "TestB", Status: ci.Failed}}}
		if got := completes(later, first); got != want {
			t.Errorf("%q: got %v", shown, got)
		}
	}
}

func TestFilesOfOneName(t *testing.T) {
	for _, test := range []struct {
		why, shard  string
		files, want []string
	}{
		{"reruns of the failed tests", "", []string{"a! b! c!", "a", "b", "c"}, []string{"a! b! c!", "a", "b", "c"}},
		{"the same in a shard, and sent twice", "1", []string{"a! b", "a", "a", "a! b"}, []string{"a! b", "a"}},
		{"shards that share tests", "", []string{"a b", "a c", "b c"}, []string{"a b", "a c", "b c"}},
		{"the same tests in another order", "", []string{"a b", "b a"}, []string{"a b", "b a"}},
		{"a red leg and a green one", "1", []string{"a! b", "a b"}, []string{"a! b", "a b"}},
		{"a damaged file", "", []string{"a b!#", "a b!#", "a b! c"}, []string{"a b! c"}},
		{"a damaged file with a failure of its own", "", []string{"a b!#", "a b c"}, []string{"a b!#", "a b c"}},
		{"output that goes on", "1", []string{"a b!…", "a b! c"}, []string{"a b! c"}},
		{"a killed leg and others", "1", []string{"a b…", "a b", "a! b c"}, []string{"a b…", "a b", "a! b c"}},
	} {
		if diff := cmp.Diff(test.want, keptAfter(test.shard, test.files)); diff != "" {
			t.Errorf("%s: %s", test.why, diff)
		}
	}
}
