package suggest

import (
	"regexp"
	"strings"
)

// Group is a set of labels that answer one question about an issue.
type Group string

const (
	Kind Group = "kind"
	SIG  Group = "sig"
	Area Group = "area"
)

var (
	kindLabel = regexp.MustCompile(`^(?:(?:kind|type|issue[- ]type|category) ?[/:-]|c-)|^(?:bug(?: report)?|defect|(?:new[ -])?feature(?:[ -]request)?|enhancement|improvement|` +
		`question|support|documentation|docs|task|chore|cleanup|refactor(?:ing)?|proposal|rfc|brainstorming|discussion|flak[ey](?:[ -]tests?)?|failing[ -]test|ci[ -]failure)$`)
	sigLabel  = regexp.MustCompile(`^(?:sig|wg|team|committee) ?[/:-]`)
	areaLabel = regexp.MustCompile(`^(?:(?:area|component|comp|module|topic|scope|pkg|platform|os) ?[/:-]|a-)`)
	// processLabel says where an issue stands, and not what it is about.
	processLabel = regexp.MustCompile(`(?:^|[^a-z])(?:needs?|triaged?|untriaged|priority|p\d|severity|status|stat|stale|unstale|lifecycle|resolution|duplicate|invalid|won'?t ?fix|` +
		`good[ -]first|help[ -]wanted|up[ -]for[ -]grabs|waiting|awaiting|blocked|blocker|pending|confirmed|unconfirmed|verified|fixed|released?|approved|lgtm|size|cla|` +
		`backport|in[ -]progress|wip|locked|frozen|spam|more[ -]info|do[ -]not)(?:$|[^a-z])|\d\.\d`)
)

// GroupOf is empty for a label that is never suggested. A plain name that is no kind is taken as an area.
func GroupOf(label string) Group {
	label = strings.TrimFunc(strings.ToLower(label), func(r rune) bool { return r == ' ' || r >= 0x2190 && r < 0x2E80 || r >= 0xFE00 }) // emoji
	switch {
	case kindLabel.MatchString(label):
		return Kind
	case sigLabel.MatchString(label):
		return SIG
	case areaLabel.MatchString(label), !processLabel.MatchString(label):
		return Area
	}
	return ""
}

// withoutPrefix is a label's name in lower case, without a prefix such as area/.
func withoutPrefix(label string) string {
	label = strings.ToLower(label)
	for _, group := range []*regexp.Regexp{kindLabel, sigLabel, areaLabel} {
		if prefix := group.FindString(label); prefix != "" && prefix != label {
			return label[len(prefix):]
		}
	}
	return label
}
