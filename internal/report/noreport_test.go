package report_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/report"
)

func TestAFileThatIsNoReportIsToldWhatWouldWork(t *testing.T) {
	for content, want := range map[string]string{
		"<coverage/>":                  "another kind of XML, with the root <coverage>. A report is JUnit XML",
		"\xfd7zXZ\x00\x00<a> \x01\x02": "Unpack it, or use gzip",
		"Oil the gate\nfig wants to merge 2 commits into main\nFiles changed 1\nReturns a List<String> now.\n": "gh pr list",
		"<meta charset='utf-8'><table><tr><td>#12</td></tr></table>":                                           "a saved web page",
	} {
		if _, err := report.Read(strings.NewReader(content)); !errors.Is(err, report.ErrNoReport) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v; want %q", content, err, want)
		}
	}
}
