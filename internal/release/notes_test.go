package release

import (
	"strings"
	"testing"
)

func drafted(t *testing.T, text string, pulls ...Shipped) string {
	t.Helper()
	notes := Notes{From: "v1.1.0", To: "v1.1.1", Date: "2025-03-20"}
	notes.Draft(pulls)
	if style, known := Style(text); known {
		text = style
	}
	template, err := NewTemplate("test", text)
	if err == nil {
		text, err = template.Render(notes)
	}
	if err != nil {
		return err.Error()
	}
	return text
}

func noted(number int, author string, kind Kind, note string) Pull {
	return Pull{Number: number, Author: author, Title: "Title -->", PullFacts: PullFacts{Kinds: []Kind{kind}, Note: strings.TrimPrefix(note, "NONE"), NoteNone: note == "NONE"}}
}

var someShipped = []Shipped{
	{Pull: noted(5, "ann", Bug, "`pool`: Fixed a leak.\n`agent`: Fixed a hang.")},
	{Pull: noted(6, "robot", Other, "NONE"), Originals: []Pull{noted(1, "bo", Feature, "Added `--size`."), noted(2, "cy", Cleanup, "NONE")}},
	{Pull: noted(7, "robot", Other, "Fixed it on this branch."), Originals: []Pull{noted(3, "cy", Bug, "Fixed it.")}},
	{Pull: noted(8, "ann", Cleanup, "NONE")},
	{Pull: noted(9, "ann", Cleanup, "")},
}

func TestNotesInKarmadasStyle(t *testing.T) {
	wantEqual(t, drafted(t, "karmada", someShipped...), linked(`# v1.1.1

## Changelog since v1.1.0

## Changes by Kind

### Features & Enhancements

- Added ´--size´. (#6, @bo)

### Bug Fixes

- ´agent´: Fixed a hang. (#5, @ann)
- ´pool´: Fixed a leak. (#5, @ann)
- Fixed it on this branch. (#7, @cy)

<!-- These pull requests have no release note:
- #9 Title --&gt; (@ann)
-->
`))
}

func TestADraftReadsBackAsItsEntries(t *testing.T) {
	unruly := Shipped{Pull: noted(10, "dee", Security, "Hid <img src=x> and `<b>`.\x1b\n# v9.0.0\n```\n<!-- open")}
	for _, style := range []string{"karmada", "keepachangelog"} {
		text := drafted(t, style, append(someShipped[:3:3], unruly)...)
		if rows := rowsOf(Parse(Document{Text: text}).Releases); len(rows) != 5 || rows[1] != "v1.1.1|bug|agent|Fixed a hang.|[5]|ann" || !strings.HasSuffix(rows[4], "|[10]|dee") ||
			!strings.Contains(text, "Hid &lt;img src=x> and `<b>`.\n  \\# v9.0.0") {
			t.Errorf("%s\ngave %q", text, rows)
		}
	}
}

func TestAUsersTemplate(t *testing.T) {
	wantEqual(t, drafted(t, `{{range .Of "bug"}}{{.Pull}}<{{.Original}} {{end}}{{.LeftOut}}`, someShipped...), "5<0 5<0 7<3 2")
	if got := drafted(t, `{{.Of "bugs"}}`); !strings.Contains(got, `"bugs" is none of the kinds`) {
		t.Error(got)
	}
}

func TestABranchsNotesStartFromItsNewestRelease(t *testing.T) {
	tags := map[string]string{"v1.1.0": "main", "v1.1.1": "", "v1.2.0": "", "v1.2.1": "", "v1.3.0-rc.1": "main", "cli-v9.0.0": "", Unreleased: ""}
	for branch, want := range map[string]string{"main": "v1.2.0", "release-1.1": "v1.1.1", "release-1.3": "v1.2.0", "feature": ""} {
		wantEqual(t, NewestOn(branch, tags, "main", []string{"main", "feature", "release-1.1", "release-1.2"}), want)
	}
	wantEqual(t, NewestOn("main", tags, "main", []string{"main"}), "v1.2.1")
}
