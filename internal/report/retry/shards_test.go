package retry_test

import (
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/retry"
)

func TestWhereAPassStandsShowsWhetherItIsARetry(t *testing.T) {
	atLines := func(failed, passed string) string {
		return suite("", `<testcase name="a" file="a.php" line="`+failed+`"><failure/></testcase><testcase name="a" file="a.php" line="`+passed+`"/>`)
	}
	for name, test := range map[string]struct {
		files map[string]string
		want  ci.Retry
	}{
		"the same line":          {map[string]string{"a.xml": atLines("8", "8")}, ci.Retried},
		"another line":           {map[string]string{"a.xml": atLines("8", "31")}, ci.RepeatedName},
		"a folder of reruns":     {map[string]string{"first/a.xml": shop("a!", "b"), "again/a.xml": shop("a"), "again/lint.xml": shop("c")}, ci.Retried},
		"a platform's own rerun": {map[string]string{"mac/a.xml": shop("a!", "b"), "mac/b.xml": shop("a"), "bsd/a.xml": shop("a", "b")}, ci.Retried},
		"a platform in pieces":   {map[string]string{"mac/all.xml": shop("a!", "b"), "bsd/a.xml": shop("a"), "bsd/b.xml": shop("b")}, ci.NoRerun},
	} {
		var reports []ci.Report
		for path, content := range test.files {
			file, err := report.Read(strings.NewReader(content))
			reports = append(reports, file.Report(path, err))
		}
		if got := retry.Judge(reports); len(got) != 1 || got[0].Retry != test.want {
			t.Errorf("%s: got %+v, want %d", name, got, test.want)
		}
	}
}
