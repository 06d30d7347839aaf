package release

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// linked writes {12} as a link to that pull request.
func linked(text string) string {
	for n := range 100 {
		text = strings.ReplaceAll(text, fmt.Sprintf("{%d}", n), fmt.Sprintf("[#%d](https://github.com/o/r/pull/%[1]d)", n))
	}
	return strings.ReplaceAll(text, "´", "`")
}

func rowsOf(releases []Release) (rows []string) {
	for _, r := range releases {
		for _, e := range r.Entries {
			rows = append(rows, fmt.Sprintf("%s|%s|%s|%s|%v|%s", r.Version, e.Kind, e.Component, e.Text, append(e.Pulls, e.Mentions...), strings.Join(e.Authors, " ")))
		}
	}
	return rows
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

var styled = map[string]struct {
	text string
	want []string
}{
	"Karmada": {`<!-- contents -->
- [v2.1.1](#v211)
  - [Bug Fixes](#bug-fixes)

# v2.1.1
## Downloads for v2.1.1
Get it from the [page](https://github.com/o/r/releases/tag/v2.1.1).
## Changelog since v2.1.0
### Changes by Kind
#### Bug Fixes
- ´pool´/´agent´: Fixed a leak. ({12}, @ann)
#### Others
None.

# v2.1.0
## What's New
### Kubernetes v1.30
Pools can grow.
´´´shell
# v9.9.9 is a comment
´´´
- in any zone

(Feature contributors: @ann, @bo)
## Other Notable Changes
### API Changes
- Added ´spec.size´. ({7} & {8}, @bo)
## Contributors
- @ann
- bo`, []string{"v2.1.1|bug|pool/agent|Fixed a leak.|[12]|ann", "v2.1.0|highlight||Kubernetes v1.30\nPools can grow.\nin any zone|[]|ann bo", "v2.1.0|api-change||Added spec.size.|[7 8]|bo"}},
	"Kubernetes": {`# v1.9.0-rc.1
## Downloads for v1.9.0-rc.1
### Source Code
filename | sha512 hash
-------- | -----------
[a.tar.gz](https://example.com/a) | 5ff1
## Urgent Upgrade Notes
### (No, really, you MUST read this before you upgrade)
 - The flag is gone.

   Use the other one. ({3}, [@ann](https://github.com/ann)) [SIG Node]
## Changes by Kind
### Other (Cleanup or Flake)
- Kubeadm: quieter logs ({4}, [@bo](https://github.com/bo)) [SIG Cluster Lifecycle and Testing]
## Dependencies
### Added
- example.com/m: v1.0.0
### Removed
_Nothing has changed._`, []string{"v1.9.0-rc.1|urgent|SIG Node|The flag is gone. Use the other one.|[3]|ann", "v1.9.0-rc.1|cleanup|Kubeadm|quieter logs|[4]|bo",
		"v1.9.0-rc.1|dependency|example.com/m|v1.0.0|[]|"}},
	"Keep a Changelog": {`# Changelog
Notable changes are listed here.
## [Unreleased]
### Added
- Exports ([#9])
## [1.0.0] - 2024-05-06 [YANKED]
### Removed
* The old flag, fixes #2.

[#9]: https://github.com/o/r/pull/9`, []string{"Unreleased|feature||Exports|[9]|", "1.0.0|removal||The old flag, fixes #2.|[]|"}},
	"conventional commits": {`## [v0.3.0] - 2025-01-02
### Bug Fixes
#### Networking (#20–#21)
- **fix: retry the dial (#20, #21)** — It gave up early.
- **fix(dns): cache less (#22)**
- Close the pipe (#4938a2ee, @ann)`, []string{"v0.3.0|bug|Networking|retry the dial — It gave up early.|[20 21]|", "v0.3.0|bug|dns|cache less|[22]|", "v0.3.0|bug|Networking|Close the pipe|[]|ann"}},
	"generated": {`## v3.0.0
## What's Changed
* feat(cli)!: drop the flag by @ann in https://github.com/o/r/pull/5
* Bump x from 1.1 to 1.2 by @dependabot[bot] in https://github.com/o/r/pull/6
* Tidy up by @bo and @cy in #7
## New Contributors
* @ann made their first contribution in https://github.com/o/r/pull/5

**Full Changelog**: https://github.com/o/r/compare/v2.0.0...v3.0.0`,
		[]string{"v3.0.0|urgent|cli|drop the flag|[5]|ann", "v3.0.0|dependency||Bump x from 1.1 to 1.2|[6]|dependabot", "v3.0.0|other||Tidy up|[7]|bo cy"}},
	"a rendered page": {`orchard v1.2.2 release

Changes since v1.2.1

Bug Fixes

Pools

  • ctl : Fixed a panic. (#11, #12, @ann )

Security

  • Hid the token. #13

Exports

  • Kept the order. (@bo, #14)`, []string{"v1.2.2|bug|ctl|Fixed a panic.|[11 12]|ann", "v1.2.2|security||Hid the token.|[13]|", "v1.2.2|bug|Exports|Kept the order.|[14]|bo"}},
	"a page copied without its bullets": {"v1.2.2\nBug Fixes\nctl: Fixed a panic. (#11, @ann)\nKept the order. (#14, @bo)\nv1.2.1\nOthers\nNone.",
		[]string{"v1.2.2|bug|ctl|Fixed a panic.|[11]|ann", "v1.2.2|bug||Kept the order.|[14]|bo"}},
	"underlined headings": {"1.4.0 (May 6, 2024)\n===\n\nFixed\n-----\n\n+ A hang (#3)", []string{"1.4.0|bug||A hang|[3]|"}},
}

func TestEachStyleReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, style := range styled {
		t.Run(name, func(t *testing.T) {
			text := linked(style.text)
			for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "  \n") + "\n\n", strings.ReplaceAll(text, ". (", ".\u00a0("),
				"\x1b[1m" + strings.ReplaceAll(text, "\n", "\x1b[0m\n")} {
				wantEqual(t, rowsOf(Parse(Document{Text: saved}).Releases), style.want)
			}
			if !IsChangelog(text) {
				t.Error("it is not taken for a changelog")
			}
		})
	}
}

func TestSlipsLoseNoPullRequest(t *testing.T) {
	for entry, want := range map[string]string{
		"- ´´ctl´: Drains. (@ann, {5})":                                      "ctl|Drains.|[5]|ann",
		"- ctl´: Drains.({5}, @@ann ))":                                      "ctl|Drains.|[5]|ann",
		"- Drains. (@ann {5}":                                                "|Drains.|[5]|ann",
		"-´ctl´: Drains. {5}":                                                "ctl|Drains.|[5]|",
		"Drains. ({5})":                                                      "|Drains.|[5]|",
		"- Drains. [5](https://github.com/o/r/pull/5)":                       "|Drains.|[5]|",
		"- Drains. ([#5](https://github.com/o/r/pull/6), @ann)":              "|Drains.|[6 5]|ann",
		"- Drains. ([#5](https://github.com/o/r/issues/5), @ann)":            "|Drains.|[5]|ann",
		"- Drains. ([#5]https://github.com/o/r/pull/5, ann)":                 "|Drains.|[5]|ann",
		"- Drains. ([#5](´ctl´: Drains it.), @ann)":                          "|Drains.|[5]|ann",
		"- Drains. ([#5](https://github.com/o/r/pull/5/files, @ann)":         "|Drains.|[5]|ann",
		"- Drains.（{5}，@ann）":                                                "|Drains.|[5]|ann",
		"- Drains\nslowly.\n\n  Very. {5}":                                   "|Drains slowly. Very.|[5]|",
		"- Drains:\n  * a\n  * b\n    ({5}, @ann)":                           "|Drains: • a • b|[5]|ann",
		"- Drains ({5}):\n  - fast":                                          "|Drains: • fast|[5]|",
		"- Drains:\n  ´´´\n  x\n  ´´´\n  ({5}, @ann)":                        "Drains|x|[5]|ann",
		"´´´\n- Drains. ({5})":                                               "|Drains.|[5]|",
		"- Undoes {4} in part. ({5})":                                        "|Undoes #4 in part.|[5 4]|",
		"- Takes [#9](https://github.com/x/y/pull/9) from upstream. ({5})":   "|Takes x/y#9 from upstream.|[5]|",
		"- Supports <label-value> and @Deprecated (in part). ({5}, @an_n)":   "|Supports <label-value> and @Deprecated (in part).|[5]|an_n",
		"| Drains | {5} |":                                                   "|| Drains | #5 ||[5]|",
		"## Contributors\n- ann\n### Bug Fixes\n- Drains. ({5})":             "|Drains.|[5]|",
		"- Fixed exec failed: error: no stream. ({5})\n<!-- - Not. ({6})-->": "|Fixed exec failed: error: no stream.|[5]|",
	} {
		got := rowsOf(Parse(Document{Repo: "o/r", Text: linked("# v1.0.0\n### Bug Fixes\n" + entry)}).Releases)
		if diff := cmp.Diff([]string{"v1.0.0|bug|" + want}, got); diff != "" {
			t.Errorf("%s\n%s", entry, diff)
		}
	}
	nested := Parse(Document{Text: linked("# v1.0.0\n### Bug Fixes\n- pool:\n  - Drains. ({5})\n  - Fills. ({6})")})
	wantEqual(t, rowsOf(nested.Releases)[1:], []string{"v1.0.0|bug|pool|Drains.|[5]|", "v1.0.0|bug|pool|Fills.|[6]|"})
}

func TestDeeperItemsBelongToTheNearestCreditedOne(t *testing.T) {
	text := linked(`# v1.0.0
### Deprecation
- These flags are gone:
    * ´agent´: ({5}, @ann)
      * --size
        * and its alias
    * pool ({6})
    * Dropped the old port. ({7})
      * --port
    * scheduler:
      * Dropped the queue. ({8})
- This flag is ignored now:
  - ´agent´: ({9})`)
	wantEqual(t, rowsOf(Parse(Document{Text: text}).Releases), []string{
		"v1.0.0|deprecation||These flags are gone: • scheduler:|[]|",
		"v1.0.0|deprecation|agent|These flags are gone: • --size • and its alias|[5]|ann",
		"v1.0.0|deprecation|pool|These flags are gone:|[6]|",
		"v1.0.0|deprecation||Dropped the old port. • --port|[7]|",
		"v1.0.0|deprecation|scheduler|Dropped the queue.|[8]|",
		"v1.0.0|deprecation||This flag is ignored now:|[]|",
		"v1.0.0|deprecation|agent|This flag is ignored now:|[9]|",
	})
}

func TestAVersionComesFromTheFlagOrTheName(t *testing.T) {
	const text = "# Other Notable Changes\n- Drains. (#5)\n"
	for _, c := range []struct {
		Document
		want string
	}{
		{Document{Name: "CHANGELOG-0.10.md", Text: text}, "v0.10.0"},
		{Document{Name: "CHANGELOG-0.10.md", Version: "0.10.1", Text: text}, "0.10.1"},
		{Document{Name: "page.txt", Text: "Skip to content\nCHANGELOG-1.1.md\n9 lines (7 loc) · 1 KB\nRaw\n\nBug Fixes\n\n• Drains. #5"}, "v1.1.0"},
		{Document{Version: "cli-v2.0.0", OfRelease: true, Text: "## 2.0.0\n" + text}, "cli-v2.0.0"},
	} {
		if read := Parse(c.Document); len(read.Releases) == 0 || len(rowsOf(read.Releases)) != 1 || !strings.HasPrefix(rowsOf(read.Releases)[0], c.want+"|") {
			t.Errorf("%+v gave %+v", c.Document, read)
		}
	}
	read := Parse(Document{Name: "CHANGELOG.md", Text: text + "# v1.0.0\n- Fills. (#6)"})
	wantEqual(t, read.Unplaced, []int{2})
	wantEqual(t, rowsOf(read.Releases), []string{"v1.0.0|other||Fills.|[6]|"})
}

func TestALogIsNoChangelog(t *testing.T) {
	for _, log := range []string{"=== RUN   TestA\n--- FAIL: TestA (0.00s)\nFAIL\n", "TAP version 13\n1..2\nok 1 - a\nnot ok 2 - b # TODO\n",
		"Running Suite: e2e\n\n• [FAILED] [0.1 seconds]\n\nTests\n\n• Failure #1\n", "#1 [internal] load\n#2 DONE\nv1.2.3\n"} {
		if IsChangelog(log) {
			t.Errorf("%q is taken for a changelog", log)
		}
	}
}

func TestNoArrangementOfLinesLosesALinkedPullRequest(t *testing.T) {
	around := []string{"", "# v1.0.0", "## Contributors", "## Downloads for v1.0.0", "### Bug Fixes", "## What's New", "### Topic", "```", "  ```go", "---", "- item", "  - nested", "text", "a | b", "None.", "• dot"}
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.SampledFrom(around), 0, 8)
		entry := rapid.SampledFrom([]string{"- ", "  - ", "* ", "1. "}).Draw(t, "bullet") + linked("Drains. ({5}, @ann)")
		text := strings.Join(append(append(lines.Draw(t, "before"), entry), lines.Draw(t, "after")...), "\n")
		if rows := rowsOf(Parse(Document{Version: "v1.0.0", Text: text}).Releases); strings.Count(strings.Join(rows, ""), "|[5]|") != 1 {
			t.Fatalf("%s\ngave %q", text, rows)
		}
	})
}

func TestSeveralDescriptionsMakeOneRelease(t *testing.T) {
	file := Parse(Document{Text: "# 1.1.0\n- Drains. (#5)\n- Fills. (#6)\n- Rests.\n# 1.0.0\n- Begins. (#1)"})
	page := Parse(Document{Version: "v1.1", OfRelease: true, Text: "- It drains. (#5, @ann)\n- Rests.\n- Leaks. (#7)"})
	wantEqual(t, rowsOf(Merge(append(file.Releases, page.Releases...))),
		[]string{"1.1.0|other||Drains.|[5]|ann", "1.1.0|other||Fills.|[6]|", "1.1.0|other||Rests.|[]|", "1.1.0|other||Leaks.|[7]|", "1.0.0|other||Begins.|[1]|"})
}

func TestVersionsHaveAnOrder(t *testing.T) {
	order := []string{"nightly", "v0.9", "v0.10.0-alpha.2", "v0.10.0-alpha.10", "v0.10.0-rc.0", "0.10.0", "v0.10.1", "v1.0.0", Unreleased}
	for i := range order[1:] {
		if Compare(order[i], order[i+1]) >= 0 || Compare(order[i+1], order[i]) <= 0 {
			t.Errorf("%s does not come before %s", order[i], order[i+1])
		}
	}
	wantEqual(t, []string{Previous(order, "v0.10.0"), Previous(order, "v0.10.0-rc.0"), Previous(order, "v0.9")}, []string{"v0.9", "v0.10.0-alpha.10", ""})
}
