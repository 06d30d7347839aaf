package release

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	versionTitle = regexp.MustCompile(`(?i)^(?:[^\w\s\[(]+\s*)?((?:[a-z][\w-]*:? ){0,3}?)\[?(v?\d{1,9}\.\d{1,9}(\.\d{1,9})?(?:[-+]?[a-z\d]+(?:[.-][a-z\d]+)*)?|unreleased)\]?( release(?: notes)?)?:?(\s*(?:[-–—(/,\[] ?|\s\d{4}-).*)?$`)
	// aboutVersion begins a heading that names a version and does not open it.
	aboutVersion = regexp.MustCompile(`(?i)\b(?:since|for|from|to|in|with|of|and|on|downloads?)\b`)
	// container headings only hold others.
	container = regexp.MustCompile(`^(?:change ?log|change|release note|changes by kind|whats changed|(?:other )?notable change|(?:change ?log|changes) since .*|.* v?\d[\d ]* release note)$`)
	// aside headings hold no changes.
	aside     = regexp.MustCompile(`^(?:downloads? for .*|download|asset|assets \d+|(?:new )?contributor|table of content|content|checksum|acknowledge?ment|thank)$`)
	dateInISO = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
	dateSaid  = regexp.MustCompile(`[A-Z][a-z]+ \d{1,2}, \d{4}`)
)

// title is a heading that opens a version.
type title struct {
	version string
	date    time.Time
	// sure is false for such as "Go 1.21", which may be a topic.
	sure bool
}

func titleOf(text string) (title, bool) {
	const longestTag = 250 // A file's name, which git keeps a tag in, is no longer.
	m := versionTitle.FindStringSubmatch(text)
	if m == nil || len(m[1])+len(m[2]) > longestTag || aboutVersion.MatchString(m[1]) {
		return title{}, false
	}
	t, name := title{version: m[2]}, nameKey(m[1])
	if t.sure = name == "" && (m[3] != "" || m[5] != "" || m[2][0] > '9') || name == "release" || name == "version" || m[3] != "" && m[4] != ""; strings.EqualFold(m[2], Unreleased) {
		t.version = Unreleased
	}
	for _, layout := range []string{time.DateOnly, "January 2, 2006", "Jan 2, 2006"} {
		if date, err := time.Parse(layout, cmp.Or(dateInISO.FindString(m[5]), dateSaid.FindString(m[5]))); err == nil {
			t.date = date
		}
	}
	return t, true
}

// isKnownHeading reports whether a line is a heading by its words alone.
func isKnownHeading(line string) bool {
	const longest = 120
	if len(line) > longest || pullLink.MatchString(line) {
		return false
	}
	text := plainText(line)
	if t, is := titleOf(text); is && t.sure {
		return true
	}
	key := nameKey(text)
	return !strings.HasSuffix(text, ".") && strings.ToLower(text) != text && (kindsByName[key] != "" || container.MatchString(key) || aside.MatchString(key))
}

// section is a heading within a version.
type section struct {
	level int
	text  string
	kind  Kind
	// A topic is a heading that we do not recognise. An aside holds no changes, as with Contributors.
	topic, aside bool
}

// outline is the headings above the present line.
type outline []section

// Where a page has no levels, topics lie within kinds.
const unmarkedKind, unmarkedTopic = 7, 8

// enter adds a heading. overList means that a list follows it at once.
func (o outline) enter(text string, level int, overList bool) outline {
	key := nameKey(text)
	s := section{level: level, text: strings.TrimSuffix(text, ":"), kind: kindsByName[key], aside: aside.MatchString(key)}
	s.topic = s.kind == "" && !s.aside && !container.MatchString(key)
	// Kubernetes lists modules as added, changed and removed.
	ofModules := slices.Contains([]string{"added", "changed", "removed"}, key) && slices.ContainsFunc(o, func(above section) bool {
		return above.kind == Dependency && (level == 0 && above.level == unmarkedKind || above.level < level)
	})
	if level == 0 {
		// Among the topics of a kind, one may be named like another kind.
		amongTopics := overList && len(o) > 1 && o[0].kind != "" && o[0].kind != Highlight && s.kind != ""
		if s.level = unmarkedKind; s.topic || ofModules || amongTopics {
			s.level = unmarkedTopic
		}
	}
	if ofModules {
		s.kind = Dependency
	}
	// A known heading ends a section without changes, such as Contributors, even if it is nested under it by mistake.
	return append(slices.DeleteFunc(o, func(above section) bool { return above.level >= s.level || above.aside && !s.topic }), s)
}

// kind is that of the nearest heading that has one, with its text.
func (o outline) kind() (Kind, string) {
	for _, s := range slices.Backward(o) {
		if s.kind != "" {
			return s.kind, s.text
		}
	}
	return "", o.topic()
}

func (o outline) topic() string {
	if len(o) > 0 && o[len(o)-1].topic {
		return o[len(o)-1].text
	}
	return ""
}

func (o outline) isAside() bool {
	return slices.ContainsFunc(o, func(s section) bool { return s.aside })
}
