package foreign

import "testing"

func TestGuess(t *testing.T) {
	for text, want := range map[string]Kind{
		"hello":                    Unknown,
		`{"name": "orchard"}`:      Unknown,
		"go: downloading x v1.2.3": Unknown,
		"#1 [internal] load build definition\n#1 DONE 0.1s\n#2 [internal] load metadata\n#2 DONE 0.2s\n": Unknown,
		"\x7fELF\x00\x00":      Binary,
		"\xfd7zXZ\x00\x00":     Compressed,
		"\xd0\xcf\x11\xe0\x00": Workbook,
		"%PDF-1.7\n":           Document,
		"\x89PNG\r\n":          Image,
		"\uFEFF\n<!-- saved from url -->\n<!DOCTYPE html>\n<html>":                                  WebPage,
		"From: <Saved by Blink>\r\n":                                                                WebPage,
		"Ladder wobbles\n#12 opened 3 days ago by fig\nGate squeaks\n#9 opened on Mar 2 by plum":    CopiedIssues,
		"Ladder wobbles\r\n#12 · fig opened last week\r\nGate squeaks\r\n#9 · plum opened today":    CopiedIssues,
		"Name\tWho\n#12 Ladder wobbles\tfig\n#9 Gate squeaks\tplum\n":                               CopiedIssues,
		"12\tOPEN\tLadder wobbles\tbug\n9\tCLOSED\tGate squeaks\t\n":                                CopiedIssues,
		"Oil the gate #14\nfig wants to merge 2 commits into main\nConversation 3\nFiles changed 1": CopiedPull,
		"Oil the gate\nWhat type of PR is this? /kind bug\nWhich issue(s) this PR fixes: Fixes #9":  CopiedPull,
		"orchard v1.2.0 release\n\n• Oiled the gate (#14)\n• Steadied the ladder (#15)\n":           ReleaseNotes,
		`[{"number": 12, "title": "Ladder wobbles"}]`:                                               IssueExport,
		"Number;State;Title\r\n12;open;Ladder wobbles\r\n":                                          IssueExport,
		"Tree\tCrates\nfig\t3\nplum\t4\n":                                                           Table,
	} {
		if got := Guess([]byte(text)); got != want || got.Advice() == "" {
			t.Errorf("%q is taken for kind %d, want %d: %s", text, got, want, got.Advice())
		}
	}
}
