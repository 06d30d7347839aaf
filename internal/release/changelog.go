package release

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Release is a version with its entries.
type Release struct {
	Version string
	// Date and URL may be zero.
	Date    time.Time
	URL     string
	Entries []Entry
}

// Document is a changelog or the notes of one release, as Markdown or as the text of its page.
type Document struct {
	// Name is the file's, and Version that of the entries under no version's heading. Any field but Text may be empty.
	Name, Version, Repo, Text string
	// OfRelease means that it is the body of the release Version, which its first heading may spell otherwise.
	OfRelease bool
}

// Changelog is all that a Document says.
type Changelog struct {
	Releases []Release
	// Assumed is the version that was taken from the file's name, if any was.
	Assumed string
	// Unplaced are the lines of the entries whose version nothing tells.
	Unplaced []int
	// PassedOver counts the blocks that state no change: contents, downloads, contributors, code and "None".
	PassedOver int
	// Doubts name the links whose text and address differ.
	Doubts []string
}

var sayNothing = regexp.MustCompile(`(?i)^[_*\s]*(?:(?:none|n/?a|nil|tbd|nothing has changed|no changes?)[_*.\s]*$|full changelog\b|table of contents\b|\[[^\]]*\]\(#[^)]*\)$|\S+ made their first contribution\b)`)

type changelogReader struct {
	entryReader
	Changelog
	outline outline
	// entries are those of the version being read, with their lines. The one at prose gathers the running text under a heading.
	entries []Entry
	lines   []int
	prose   int
	// topics are its headings that name pull requests.
	topics []Entry
}

// Parse reads a changelog.
func Parse(d Document) Changelog {
	lines := linesOf(d.Text)
	framed := withoutFrame(lines)
	r := changelogReader{prose: -1}
	if said, sure := RepoOf(d.Text); sure {
		r.repos = []string{said, d.Repo}
	} else if d.Repo != "" {
		r.repos = []string{d.Repo}
	}
	named := cmp.Or(versionInName(d.Name), versionInName(framed))
	current, level, titled := title{version: d.Version}, 0, false
	closeVersion := func(last bool) {
		// Above a file's first version stands its introduction, unless that names pull requests.
		if !titled && !last && !d.OfRelease && !slices.ContainsFunc(r.entries, func(e Entry) bool { return len(e.Pulls) > 0 }) {
			r.PassedOver += len(r.entries)
			r.entries, r.lines, current = nil, nil, title{}
		}
		if current.version == "" && len(r.entries) > 0 {
			current.version, r.Assumed = named, named
		}
		r.close(current)
	}
	blocks := blocksOf(lines)
	for i, b := range blocks {
		if b.kind != heading {
			r.readBlock(b)
			continue
		}
		text, _ := r.plain(b.text)
		t, opens := titleOf(text)
		if opens && (t.sure || b.depth > 0 && !d.OfRelease && (!titled && len(r.entries) == 0 || titled && b.depth <= level)) {
			if !titled && d.OfRelease {
				t.version = d.Version
			}
			closeVersion(false)
			current, level, titled = t, b.depth, true
			continue
		}
		r.readHeading(b, i+1 < len(blocks) && blocks[i+1].kind == item)
	}
	closeVersion(true)
	r.Doubts = r.doubts
	return r.Changelog
}

func (r *changelogReader) close(t title) {
	for _, topic := range r.topics {
		if slices.ContainsFunc(topic.Pulls, func(n int) bool {
			return !slices.ContainsFunc(r.entries, func(e Entry) bool { return slices.Contains(e.Pulls, n) })
		}) {
			r.entries = append(r.entries, topic)
		}
	}
	if t.version == "" {
		r.Unplaced = append(r.Unplaced, r.lines...)
	} else if at := slices.IndexFunc(r.Releases, func(known Release) bool { return Key(known.Version) == Key(t.version) }); at >= 0 {
		r.Releases[at].Entries, r.Releases[at].Date = append(r.Releases[at].Entries, r.entries...), cmp.Or(r.Releases[at].Date, t.date)
	} else {
		r.Releases = append(r.Releases, Release{Version: t.version, Date: t.date, Entries: r.entries})
	}
	r.entries, r.lines, r.topics, r.outline, r.prose = nil, nil, nil, nil, -1
}

func (r *changelogReader) readHeading(b block, overList bool) {
	e := r.readCredits(b.text)
	r.outline, r.prose = r.outline.enter(strings.TrimLeft(e.Text, "# "), b.depth, overList), -1
	if e.Kind, e.Section = r.outline.kind(); len(e.Pulls) > 0 {
		e.Kind = cmp.Or(e.Kind, kindByVerb(e.Text))
		r.topics = append(r.topics, e)
	}
}

func (r *changelogReader) readBlock(b block) {
	if b.kind == nonText || sayNothing.MatchString(b.text) {
		r.PassedOver++
		return
	}
	r.readNested(b)
}

func (r *changelogReader) add(b block, e Entry) {
	kind, section := r.outline.kind()
	switch {
	case len(e.Pulls) > 0:
	case r.outline.isAside() || e.Text == "" && r.prose < 0:
		r.PassedOver++
		return
	case b.kind == paragraph || kind == Highlight && r.outline.topic() != "" || kind == Security && r.prose >= 0 && r.outline.topic() != "":
		r.addProse(b, kind, section)
		return
	}
	if kind == "" || kind == Other || kind == Highlight || e.Kind == Urgent {
		kind = cmp.Or(e.Kind, kind, kindByVerb(e.Text))
	}
	e.Kind, e.Section = kind, section
	if kind != Highlight {
		e.Component = cmp.Or(e.Component, r.outline.topic())
	}
	r.entries, r.lines = append(r.entries, e), append(r.lines, b.line)
}

func (r *changelogReader) addProse(b block, kind Kind, section string) {
	if r.prose < 0 {
		if kind != Highlight && kind != Security && kind != Urgent {
			kind = Prose
		}
		r.prose, r.entries, r.lines = len(r.entries), append(r.entries, Entry{Kind: kind, Section: section, Text: r.outline.topic()}), append(r.lines, b.line)
	}
	more, e := r.readCredits(b.text), &r.entries[r.prose]
	e.Text, e.Authors = strings.TrimSpace(e.Text+"\n"+more.Text), lists.AppendNew(e.Authors, more.Authors...)
}
