// Package foreign guesses what a file is that could not be read, in order to say what would work.
// A guess only words an error. It never decides how a file is read.
package foreign

import (
	"bytes"
	"path"
	"regexp"
	"strings"
)

// Kind is a kind of file that people give us by mistake.
type Kind int

const (
	Unknown Kind = iota
	Binary
	// Those from Compressed to WebPage are told by their first bytes.
	Compressed
	Workbook
	Document
	Image
	WebPage
	CopiedIssues
	CopiedPull
	ReleaseNotes
	IssueExport
	Table
)

const (
	reports = "JUnit XML, TRX, NUnit, xUnit, TestNG, CTRF, TAP, Ginkgo's JSON, or what a common test runner prints"
	tracker = "give github:OWNER/REPO to ingest or server"
	export  = "a file from gh issue list --state all --json number,title,body,state,labels,author,createdAt,closedAt,url,comments"
	table   = "a CSV file whose header has number and title"

	// WhatWorks is for a file of which nothing more is known.
	WhatWorks = "A report is " + reports + ". For issues and pull requests, " + tracker + ", or an export as JSON or CSV; for releases, a changelog in Markdown"
)

var advice = map[Kind]string{
	Unknown:      "its content is in none of the known formats. " + WhatWorks,
	Binary:       "it is binary, or text that must be saved as UTF-8. " + WhatWorks,
	Compressed:   "it is packed in a way that is not read. Unpack it, or use gzip",
	Workbook:     "it is a workbook or another file of an office program. Save a table of issues as \"CSV UTF-8\", with number and title in its header, and give that to ingest or server",
	Document:     "it is a PDF or another document, whose text is not read. " + WhatWorks,
	Image:        "it is an image. " + WhatWorks,
	WebPage:      "it is a saved web page. For test results, give the file behind it: " + reports + ". For issues, pull requests or releases, " + tracker + ", or " + export,
	CopiedIssues: "it looks like a list of issues copied from a web page. Instead, " + tracker + ", or " + export + ", or " + table,
	CopiedPull: "it looks like a pull request or an issue copied from a web page. Instead, " + tracker +
		", or a file from gh pr list --state all --json number,title,body,state,labels,url,baseRefName,mergedAt,comments (gh issue list for issues)",
	ReleaseNotes: "it looks like release notes. Give those to ingest or server as a source, in a file such as CHANGELOG.md with a heading for each version",
	IssueExport:  "it looks like an export of issues. Give it to ingest or server as a source",
	Table:        "it looks like a table. For issues, give ingest or server " + table + ", or github:OWNER/REPO. For test results, give " + reports,
}

// Advice says what the file is and what would work. It begins in lower case, and has no final stop.
func (k Kind) Advice() string { return advice[k] }

// IsOtherFormat reports whether the file's first bytes leave no doubt.
func (k Kind) IsOtherFormat() bool { return k >= Compressed && k <= WebPage }

var signatures = []struct {
	kind     Kind
	prefixes []string
}{
	{Compressed, []string{"\xfd7zXZ\x00", "\x28\xb5\x2f\xfd", "BZh9", "7z\xbc\xaf", "Rar!\x1a", "\x04\x22\x4d\x18"}},
	{Workbook, []string{"\xd0\xcf\x11\xe0"}},
	{Document, []string{"%PDF-", `{\rtf`}},
	{Image, []string{"\x89PNG", "\xff\xd8\xff", "GIF87a", "GIF89a"}},
	{WebPage, []string{"From: <Saved by", "bplist00\xd2\x01\x02\x03\x04_\x10\x0fWebMainResource"}},
	{IssueExport, []string{"PAR1"}},
}

var (
	markup = regexp.MustCompile(`(?is)^\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*<(?:!doctype html|html|head|body|meta|table)[\s>]`)

	jsonTitle  = regexp.MustCompile(`"(?:issue_)?title"\s*:`)
	jsonPlace  = regexp.MustCompile(`"(?:issue_)?(?:number|html_url)"\s*:`)
	jsonThread = regexp.MustCompile(`"issue_url"\s*:`)
	csvHeader  = regexp.MustCompile(`(?im)\A(?:.*[,;\t])?"?(?:issue[ _]?)?(?:number|#)"?[,;\t](?:.*[,;\t])?"?(?:issue[ _]?)?(?:title|summary)"?(?:[,;\t\r]|$)`)

	// The words of GitHub's page, and of the usual templates. One alone could be anywhere.
	pullWords = regexp.MustCompile(`(?im)wants to merge \d+ commit|merged \d+ commits? into|^\W*files changed\b|^\W*conversation\b|approved these changes|^\W*reviewers\s*$|` +
		`opened this issue|\bcommented (?:on )?(?:\w{3} \d|\d+ \w+ ago|last |yesterday)|^\W*assignees\s*$|what this PR does|what type of PR|this PR fixes|notes for your reviewer|` +
		`this pull.request|^/(?:lgtm|approve)\b`)
	issueLine   = regexp.MustCompile(`(?m)^\W{0,4}#\d+\b.*[\t|]|#\d+ *(?:·|\t|\||opened\b|by\b|\r?$)|/(?:issues|pull)/\d+\s*(?:\t|\||$)|^\d+\t(?i:open|closed)\t|^[A-Z][A-Z0-9]+-\d+\t`)
	versionLine = regexp.MustCompile(`(?im)^(?:#+ *\[?|(?:[\w-]+ ){0,2})v?\d+\.\d+\.\d+\S*(?: release| - .*| \(.*)?\s*$|^\W*(?:change ?log|release notes|what's (?:changed|new))\s*$`)
	bullet      = regexp.MustCompile(`(?m)^\s*[-*•] \S`)
)

// Guess goes by the start of a file.
func Guess(head []byte) Kind {
	const enough = 64 << 10
	head = bytes.TrimPrefix(head[:min(len(head), enough)], []byte("\uFEFF"))
	for _, signature := range signatures {
		for _, prefix := range signature.prefixes {
			if bytes.HasPrefix(head, []byte(prefix)) {
				return signature.kind
			}
		}
	}
	count := func(pattern *regexp.Regexp) int { return len(pattern.FindAllIndex(head, 3)) }
	start := bytes.TrimLeft(head, "[ \t\r\n")
	switch isJSON := bytes.HasPrefix(start, []byte("{")); {
	case bytes.IndexByte(head, 0) >= 0:
		return Binary
	case markup.Match(head):
		return WebPage
	case isJSON && (jsonTitle.Match(head) && jsonPlace.Match(head) || jsonThread.Match(head)), csvHeader.Match(head):
		return IssueExport
	case isJSON:
		return Unknown
	case count(pullWords) >= 2:
		return CopiedPull
	case count(versionLine) >= 1 && count(bullet) >= 2:
		return ReleaseNotes
	case count(issueLine) >= 2:
		return CopiedIssues
	case isTable(head):
		return Table
	}
	return Unknown
}

// isTable reports whether the first lines have the same number of one separator.
func isTable(head []byte) bool {
	lines := bytes.SplitN(bytes.TrimSpace(head), []byte("\n"), 4)
	for _, separator := range []string{"\t", "|", ";", ","} {
		cells := func(line int) int { return bytes.Count(lines[line], []byte(separator)) }
		if len(lines) >= 3 && cells(0) > 0 && cells(0) == cells(1) && cells(1) == cells(2) {
			return true
		}
	}
	return false
}

// OfArchive goes by the name of a zip archive.
func OfArchive(name string) Kind {
	switch strings.ToLower(path.Ext(name)) {
	case ".xlsx", ".xlsm", ".ods", ".numbers":
		return Workbook
	case ".docx", ".odt", ".pptx", ".pages":
		return Document
	}
	return Unknown
}
