package release

import (
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/util/lists"
)

var (
	pickedInTitle = regexp.MustCompile(`(?i)\b` + pick + `(?:s|ed)?\b`)
	pickedInBody  = regexp.MustCompile(`(?im)^\W*(?:(?:this|it)(?: PR| pull request)?(?: is)? )?(?:an? )?(?:(?:automated|automatic|manual|partial) )?` + pick + `(?:s|ed)?:?(?: [0-9a-f]{7,40})?(?: (?:of|from))?(?: PR| pull request)?:? ((?:#\d+(?:[, ]|and)*)+)`)
	pickTrailer   = regexp.MustCompile(`(?i)cherry[- ]picked from (?:commit )?([0-9a-f]{7,40})\b`)
	branchTag     = regexp.MustCompile(`^\s*[\[(]([^\])]+)[\])]:?\s*|\s*[\[(]([^\[(]+)[\])]\s*$`)
	pickPrefix    = regexp.MustCompile(`(?i)^(?:automated |manual )?` + pick + `(?: of)?(?: #\d+)*:?\s+`)
	pickedPart    = regexp.MustCompile(`#(\d{1,9}):`)
	titleNumber   = regexp.MustCompile(`#(\d{1,9})\b`)
)

// pickedPulls lists the originals that a title or a description names.
func pickedPulls(title, prose string) (numbers []int) {
	collect := func(pattern *regexp.Regexp, text string) {
		for _, m := range pattern.FindAllStringSubmatch(text, -1) {
			numbers = lists.AppendNew(numbers, number(m[1]))
		}
	}
	if picking.MatchString(prose) {
		for line := range strings.Lines(prose) {
			if m := pickedInBody.FindStringSubmatch(plainText(line)); m != nil {
				collect(titleNumber, m[1])
			}
		}
	}
	if len(numbers) > 0 || strings.HasPrefix(strings.ToLower(title), "revert") {
		return numbers
	}
	tag := branchTag.FindStringSubmatch(title)
	if at := pickedInTitle.FindStringIndex(title); at != nil {
		// In "Automated cherry pick of #1: Fix #2", only a number before a colon is an original.
		if collect(pickedPart, title[at[1]:]); len(numbers) == 0 {
			numbers = numbersIn(title[at[1]:])
		}
	} else if tag != nil && IsReleaseBranch(tag[1]) {
		collect(titleNumber, titleNumbers.FindString(title))
	}
	return numbers
}

// PickedCommits lists the commits that the trailers of git cherry-pick -x name.
func PickedCommits(message string) (commits []string) {
	for _, m := range pickTrailer.FindAllStringSubmatch(message, -1) {
		commits = lists.AppendNew(commits, strings.ToLower(m[1]))
	}
	return commits
}

// withoutPickMarks leaves of a backport's title what its original had.
func withoutPickMarks(title string) string {
	title = replace(branchTag, titleNumbers.ReplaceAllString(title, ""), func(m []string) string {
		if tag := m[1] + m[2]; IsReleaseBranch(tag) || picking.MatchString(tag) {
			return ""
		}
		return m[0]
	})
	return pickPrefix.ReplaceAllString(title, "")
}

func bareTitle(title string) string {
	return strings.ToLower(strings.Join(strings.Fields(withoutPickMarks(title)), " "))
}

var pickedOnto = regexp.MustCompile(`(?i)` + pick + `[^\n]*#\d+[^\n]* (?:on|onto|to) ([\w./-]*\w)`)

func targetOf(title, prose string) string {
	if tag := branchTag.FindStringSubmatch(title); tag != nil && IsReleaseBranch(tag[1]+tag[2]) {
		return tag[1] + tag[2]
	}
	for line := range strings.Lines(title + "\n" + prose) {
		if m := pickedOnto.FindStringSubmatch(line); m != nil && IsReleaseBranch(m[1]) && pickedInBody.MatchString(line) {
			return m[1]
		}
	}
	return ""
}
