package issuefile_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/source/issuefile"
)

var opened = time.Date(2024, 3, 20, 14, 30, 0, 0, time.UTC)

func saved(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// read returns a file's records, and its problems a line each.
func read(t *testing.T, content string) (records []ci.IssueRecord, problems string) {
	t.Helper()
	err := issuefile.Read(saved(t, "export", content), "example/orchard",
		func(r ci.IssueRecord) error { records = append(records, r); return nil },
		func(bad *issuefile.BadRow) { problems += bad.Error() + "\n" })
	if err != nil {
		problems += err.Error()
	}
	return records, problems
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

func TestShapesAndSpellingsReadTheSame(t *testing.T) {
	const rest = `{"number": 1207, "title": "Café", "state": "open", "labels": [{"name": "bug"}, {"name": "area/ui"}], "user": {"login": "pear"}, "created_at": "2024-03-20T14:30:00Z"}`
	const table = "number,title,state,labels,author,created_at\n1207,Café,open,\"bug, area/ui\",pear,2024-03-20T14:30:00Z\n"
	want := []ci.IssueRecord{{Repo: "example/orchard", Issue: ci.Issue{Number: 1207, Title: "Café", State: ci.IssueOpen,
		Labels: []string{"bug", "area/ui"}, Author: ci.Account{Login: "pear"}, Created: opened}}}
	for name, content := range map[string]string{
		"JSON Lines": "\n" + rest + "\r\n\r\n", "gzip": gzipped(rest), "pages of an array": "[][" + rest + "]",
		"search reply": `{"total_count": 1, "items": [` + rest + `]}`, "rows in an object": "{\"issues\": [\n" + rest + "\n]}",
		"indented":   "[\n" + strings.NewReplacer("{", "{\n", ", ", ",\n").Replace(rest) + "\n]",
		"data frame": strings.Replace(rest, "{", `{"closed_at": NaN, `, 1),
		"gh": `[{"number":1207,"id":"I_kwDO","title":"Café","state":"OPEN","closed":false,"closedAt":"0001-01-01T00:00:00Z","stateReason":"",
			"labels":[{"id":"LA_1","name":"bug"},{"name":"area/ui"}],"author":{"id":"MDQ6","login":"pear"},"createdAt":"2024-03-20T14:30:00Z"}]`,
		"CSV": table, "CR": strings.ReplaceAll(table, "\n", "\r"),
		"Markdown":    "| number | title | state | labels | author | created_at |\r\n|--:|---|:-:|---|---|---|\r\n| 1207 | Café | open | bug, area/ui | pear | 2024-03-20T14:30:00Z |\r\n",
		"spreadsheet": "\uFEFFIssues, March\r\n;;\r\nNumber;TITLE;State;Labels;Author;Created At;\r\n;;;;;;\r\n1.207;Café;Open;bug, area/ui;@pear;20.03.2024 14:30;\r\n",
		"pandas":      "\tnumber\ttitle\tstate\tlabels\tuser.login\tcreated_at\n0\t1207.0\tCafé\topen\t['bug', 'area/ui']\tpear\t2024-03-20 14:30:00+00:00\n",
	} {
		got, problems := read(t, content)
		if diff := cmp.Diff(want, got); diff != "" || problems != "" {
			t.Errorf("%s: %s%s", name, problems, diff)
		}
		if !issuefile.Detect(saved(t, "export", content)) {
			t.Errorf("%s is not detected", name)
		}
	}
}

func TestALegacyCodePageIsRefusedWhole(t *testing.T) {
	for content, want := range map[string]string{
		"number,title\n" + strings.Repeat("1,Tea\n", 20000) + "2,Caf\xe9\n": "line 20002 is not UTF-8",
		gzipped("{\"number\": 2, \"title\": \"Caf\xe9\"}"):                  "line 1 is not UTF-8",
	} {
		path, rows := saved(t, "export", content), 0
		err := issuefile.Read(path, "example/orchard", func(ci.IssueRecord) error { rows++; return nil }, func(*issuefile.BadRow) { rows++ })
		if !issuefile.Detect(path) || rows > 0 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %d rows and %v, want none and %q", rows, err, want)
		}
	}
}

func TestWhatARowLeavesOutIsUnknown(t *testing.T) {
	got, problems := read(t, `{"issue_owner_repo": ["example", "pears"], "issue_number": 7, "issue_title": "T", "issue_body": "B", "issue_github_id": 9007199254740993}
		{"title": "U", "body": null, "labels": [], "url": "https://git.example.com/api/v3/repos/example/plums/pulls/8", "html_url": "javascript:alert(1)"}`)
	want := []ci.IssueRecord{
		{Repo: "example/pears", Issue: ci.Issue{Number: 7, Title: "T", Body: "B", ID: 9007199254740993}},
		{Repo: "example/plums", Issue: ci.Issue{Number: 8, Title: "U", Labels: []string{}, PullRequest: true}, NoBody: true},
	}
	if diff := cmp.Diff(want, got); diff != "" || problems != "" {
		t.Error(problems, diff)
	}
}

func TestCommentsAndEvents(t *testing.T) {
	const about = `"issue_url": "https://api.example.com/repos/example/orchard/issues/3", "created_at": "2024-03-20T14:30:00Z"`
	got, problems := read(t, `{"id": 11, `+about+`, "user": {"login": "pear"}, "author_association": "MEMBER", "body": "Seen"}
{"id": 12, `+about+`, "event": "labeled", "actor": {"login": "pear"}, "label": {"name": "bug"}}
{"number": 3, "title": "T", "comments": [{"id": "IC_k", "author": {"login": "app/robot"}, "body": "Hi", "url": "https://example.com/example/orchard/issues/3#issuecomment-13"}]}`)
	pear := ci.Account{Login: "pear"}
	want := []ci.IssueRecord{
		{Repo: "example/orchard", Issue: ci.Issue{Number: 3}, ThreadOnly: true, Comments: []ci.Comment{{ID: 11, Number: 3, Author: pear, Association: "MEMBER", Body: "Seen", Created: opened}}},
		{Repo: "example/orchard", Issue: ci.Issue{Number: 3}, ThreadOnly: true, Events: []ci.Event{{ID: 12, Number: 3, Kind: "labeled", Actor: pear, Subject: "bug", Created: opened}}},
		{Repo: "example/orchard", Issue: ci.Issue{Number: 3, Title: "T"},
			Comments: []ci.Comment{{ID: 13, Number: 3, Author: ci.Account{Login: "robot[bot]"}, Body: "Hi", URL: "https://example.com/example/orchard/issues/3#issuecomment-13"}}},
	}
	if diff := cmp.Diff(want, got); diff != "" || problems != "" {
		t.Error(problems, diff)
	}
}

func TestABadRowIsNamedAndTheRestKept(t *testing.T) {
	const first, last = `{"number": 1, "title": "a"}`, `{"number": 3, "title": "c"}`
	for content, problem := range map[string]string{
		first + "\n{\"number\": 2, \"title\": \"cut\n" + last:                        "line 2: the JSON object is cut off",
		first + "\n{\"number\": 2, \"labels\": [\n" + last:                           "line 2: the JSON object is cut off",
		first + "\n{\"number\": 2,\n" + last:                                         "line 2: the JSON object is cut off",
		"oops\n" + first + "\n" + last:                                               `line 1: "oops" is not a JSON object`,
		"{\"number\": 2, \"state\": \"open\"}\n" + first + "\n" + last:               "line 1: it has no title",
		"[" + first + `,{"number": -2, "title": "b"},` + last + "]":                  `line 1, item 2: "-2" is not an issue number`,
		"[" + first + ",\n" + last:                                                   "line 2: the file is cut off",
		"[\n" + first + ",\n{\n \"title\": \"a\"b\",\n \"x\": {}\n},\n" + last + "]": "line 3: the JSON object is cut off",
		"number,title,body\n1,a,\"x\ny\"\ntwo,b,\n3,c,\n":                            `line 4: "two" is not an issue number`,
		"number,title,body\n1,a,\n2,\"open,\n3,c,\"x\"\n":                            "line 3: a quote is not closed",
		"number,title\n1,a\n2,b, and more\n3,c\n":                                    "line 3: it has 3 cells",
		"number,title,state\n1,a,\n2,b,ajar\n3,c,\n":                                 `line 3: the state "ajar"`,
		"number,title,created\n1,a,\n2,b,01/02/2024\n3,c,\n":                         "could have the day or the month first",
		"number,title,created\n1,a,\n2,b,2024-01-02 10:00 CST\n3,c,\n":               "names a zone",
	} {
		got, problems := read(t, content)
		if len(got) != 2 || got[0].Number != 1 || got[1].Number != 3 || !strings.Contains(problems, problem) || strings.Count(problems, "\n") != 1 {
			t.Errorf("%q gives %d records and %q, want 2 and %q", content, len(got), problems, problem)
		}
	}
	for content, problem := range map[string]string{
		"fruit,price\npear,2\n": "no header row", "PAR1 and then nothing": "Parquet file is cut off", "PK\x03\x04": "save it as CSV",
		"number,title,Title\n": "two columns", gzipped(strings.Repeat(first, 9))[:30]: "gzip data is cut off",
	} {
		if _, problems := read(t, content); !strings.Contains(problems, problem) {
			t.Errorf("%q gives %q, want %q", content, problems, problem)
		}
	}
}

func TestDates(t *testing.T) {
	for _, date := range []string{"2024-03-20 14:30", "2024-03-20T16:30:00+0200", "2024/3/20 2:30:00 pm", "3/20/24 14:30", "20/03/2024 14:30", "Mar 20, 2024, 2:30 PM",
		"Wed, 20 Mar 2024 14:30:00 GMT", "Wed Mar 20 14:30:00 UTC 2024", "20th March 2024 at 14:30", "20/Mar/24 14:30", "2024-03-20 09:30:00 -0500 EST",
		"1710945000", "1710945000000", "45371.6041666667"} {
		if got, problems := read(t, "number;title;created\n1;a;"+date); len(got) != 1 || !got[0].Created.Equal(opened) {
			t.Errorf("%s gives %v %s", date, got, problems)
		}
	}
	for other, month := range map[string]time.Month{"13/02/2024": time.February, "02/13/2024": time.January} {
		if got, problems := read(t, "number,title,created\n1,a,01/02/2024\n2,b,"+other); len(got) != 2 || got[0].Created.Month() != month {
			t.Errorf("beside %s, 01/02/2024 gives %v %s", other, got, problems)
		}
	}
}

func TestReportsAreNotDetected(t *testing.T) {
	for _, content := range []string{
		`{"Action":"run","Package":"p","Test":"TestA"}`, `{"results": {"tests": [{"name": "a", "status": "passed"}]}}`, `[{"SuitePath": "/p", "SpecReports": []}]`,
		"<testsuite><testcase name=\"number,title\"/></testsuite>", "TAP version 13\nok 1 - title\n", "=== RUN TestA\n{\"number\": 1, \"title\": \"logged\"}\n--- PASS: TestA\n",
	} {
		if issuefile.Detect(saved(t, "report.txt", content)) {
			t.Errorf("%q is taken for issues", content)
		}
	}
}
