package issuefile_test

import (
	"encoding/csv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/source/issuefile"
)

var awkward = []ci.IssueRecord{
	{Repo: "example/pears", Issue: ci.Issue{ID: 1<<53 + 1, Number: 1, Title: `=HYPERLINK("x")`, Body: "- one\r\n\"two\", {three}\r\n", State: ci.IssueClosed,
		StateReason: "duplicate", DuplicateOf: 9, Author: ci.Account{ID: 5, Login: "pear"}, Association: "MEMBER", Labels: []string{"a, b", "+1"}, Assignees: []string{"plum", "fig"},
		Milestone: "v1.0", Created: opened, Updated: opened.Add(time.Millisecond), Closed: opened.Add(time.Hour), URL: "https://example.com/example/pears/issues/1"},
		Comments: []ci.Comment{{ID: 4, Number: 1, Author: ci.Account{Login: "fig"}, Body: "@pear 修复", Created: opened}},
		Events:   []ci.Event{{ID: 6, Number: 1, Kind: "labeled", Subject: "+1", Created: opened}}},
	{Repo: "example/plums", Issue: ci.Issue{Number: 2, Title: "'@already", Body: "indented at the end  ", Labels: []string{}, PullRequest: true}},
	{Repo: "example/plums", Issue: ci.Issue{Number: 3, Title: "null", Body: "\t=1", Labels: []string{"none"}}},
}

func written(t *testing.T, format issuefile.Format, batches ...[]ci.IssueRecord) string {
	t.Helper()
	var out strings.Builder
	w, err := issuefile.NewWriter(&out, format)
	for i := 0; i < len(batches) && err == nil; i++ {
		err = w.Write(batches[i])
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEveryFormatRoundTrips(t *testing.T) {
	for format := range issuefile.MediaTypes {
		got, problems := read(t, written(t, format, awkward[:1], awkward[1:]))
		if diff := cmp.Diff(awkward, got, cmpopts.IgnoreFields(ci.IssueRecord{}, "NoBody", "NoMilestone")); diff != "" || problems != "" {
			t.Errorf("%s: %s%s", format, problems, diff)
		}
		empty := written(t, format)
		if got, problems := read(t, empty); len(got) > 0 || problems != "" || !issuefile.Detect(saved(t, "none."+string(format), empty)) {
			t.Errorf("an empty %s gives %v %s", format, got, problems)
		}
	}
}

func TestNoCellIsAFormula(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(written(t, issuefile.CSV, awkward))).ReadAll()
	if err != nil || len(rows) != 1+len(awkward) {
		t.Fatal(rows, err)
	}
	for _, row := range rows {
		for _, cell := range row {
			if strings.IndexAny(cell, "=+-@\t\r") == 0 {
				t.Errorf("a spreadsheet would run %q", cell)
			}
		}
	}
}
