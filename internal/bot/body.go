package bot

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
)

const maxOwners, maxRelated, maxOtherErrors = 3, 5, 20

// body words an issue. Number is 0 for a new one.
func (p *planner) body(s subject, number int) string {
	cause := s.Cause
	var owners []string
	for _, owner := range cause.Owners[:min(len(cause.Owners), maxOwners)] {
		owners = append(owners, code(owner, longestBuild))
	}
	with := parts{
		Broken: cause.State == ci.Broken, Several: s.isSeveral(), Summary: p.summary(s), Error: errorOf(cause, longestError) + otherErrors(s, maxOtherErrors), Where: p.where(s, maxTests),
		Jobs:  bullets(cause.Tests, func(t ci.AffectedTest) string { return code(t.Job, longestJob) }),
		Tests: bullets(cause.Tests, shownName), Since: words.Minute(cause.Onset()), Builds: builds(s), Reproduce: reproduce(cause.Tests[0]),
		Related: p.related(s, number), Owners: strings.Join(owners, ", "), PageLink: p.page(cause.ClusterID),
	}
	text, err := render(p.policy.Template, with)
	if err != nil {
		// A user's template that fails on this cause must not cost the issue.
		text, _ = render("plain", with)
	}
	return p.withQuarantine(text, s.clusters())
}

func (p *planner) title(cause ci.Cause) string {
	text := title(cause)
	if kind, rest, _ := strings.Cut(text, ": "); p.policy.Template == "kubernetes" {
		if cause.Tests[0].IsStep() {
			return "[" + strings.Replace(kind, "Flaky", "Flaking", 1) + "] " + rest
		}
		if strings.HasPrefix(kind, "Flaky") {
			return "[Flaking Test] " + rest
		}
		return "[Failing Test] " + rest
	}
	return text
}

// GitHub takes labels of 50 characters.
var sigOwner = regexp.MustCompile(`^sig-([a-z\d-]{1,40})$`)

func (p *planner) labels(cause ci.Cause) []string {
	labels := slices.Clone(p.policy.FlakyLabels)
	switch cause.State {
	case ci.Broken:
		labels = slices.Clone(p.policy.BrokenLabels)
	case ci.Unknown:
		labels = nil
	}
	for _, owner := range cause.Owners[:min(len(cause.Owners), maxOwners)] {
		more := p.policy.OwnerLabels[owner]
		if sig := sigOwner.FindStringSubmatch(owner); sig != nil && p.policy.OwnerLabels == nil {
			more = []string{"sig/" + sig[1]}
		}
		labels = lists.AppendNew(labels, more...)
	}
	return labels
}

func (p *planner) summary(s subject) string {
	cause, keeps, seen, it := s.Cause, "This failure keeps", "It was", "It"
	if s.isSeveral() {
		keeps, seen, it = "These "+words.Count(len(s.parts), "error")+" keep", "One or more of them were", "They"
	}
	effect := fmt.Sprintf("%s %s **%s**.", keeps, spread(cause), stateWord(cause))
	if cause.State == ci.Unknown {
		effect = "This failure has hit " + spread(cause) + ", and keeps none broken or flaky so far."
	}
	text := fmt.Sprintf("%s %s seen in %s between %s and %s.",
		effect, seen, words.Count(cause.Seen().Runs, "run"), words.Minute(cause.Seen().First), words.Minute(cause.Seen().Last))
	if cause.PullsBlocked > 0 {
		// Of several, only the most that any one held up is known.
		if text += " " + it + " held up "; s.isSeveral() {
			text += "at least "
		}
		text += words.Count(cause.PullsBlocked, "pull request") + "."
	}
	return text + p.groupEvidence(s)
}

func errorOf(cause ci.Cause, limit int) string {
	if strings.TrimSpace(cause.Example) == "" {
		return "The report gives no text for it.\n"
	}
	return fenced(cause.Example, limit)
}

// otherErrors lists the parts of a bundle beyond its first.
func otherErrors(s subject, limit int) string {
	others := s.parts[1:]
	if len(others) == 0 {
		return ""
	}
	text := "\nThis also stands for " + words.Count(len(others), "other error") + ":\n\n"
	for _, other := range others[:min(len(others), limit)] {
		test := other.Tests[0]
		test.Name = words.Clip(test.Name, longestTitleName)
		text += fmt.Sprintf("- %s: %s, in %s\n", shownName(test), shortError(other), words.Count(other.Seen().Runs, "run"))
	}
	if more := len(others) - limit; more > 0 {
		text += fmt.Sprintf("- and %d more\n", more)
	}
	return text
}

func shortError(cause ci.Cause) string {
	return code(withoutName(cause), longestTitle)
}

func (p *planner) where(s subject, limit int) (text string) {
	cause, how := s.Cause, "this way"
	if s.isSeveral() {
		how = "with one of these errors"
	}
	for left := slices.Clone(cause.Tests[:min(len(cause.Tests), limit)]); len(left) > 0; {
		name := testName(left[0])
		text += testItem(slices.DeleteFunc(slices.Clone(left), func(t ci.AffectedTest) bool { return testName(t) != name }), how)
		left = slices.DeleteFunc(left, func(t ci.AffectedTest) bool { return testName(t) == name })
	}
	if more := len(cause.Tests) - limit; more > 0 {
		text += fmt.Sprintf("- and %d more\n", more)
	}
	return text
}

// builds names the error of each build that lacks the one that is quoted.
func builds(s subject) (text string) {
	for _, build := range s.Builds[:min(len(s.Builds), maxBuilds)] {
		text += fmt.Sprintf("- %s of %s, %s", buildLink(build), code(build.Job, longestJob), words.Minute(build.Started))
		if at := slices.IndexFunc(s.parts, func(c ci.Cause) bool { return slices.Contains(c.Builds, build) }); at > 0 {
			text += ", with " + shortError(s.parts[at])
		}
		text += "\n"
	}
	return text
}

func shownName(test ci.AffectedTest) string {
	if test.JobLevel {
		return "The build itself"
	}
	return code(test.Name, longestName)
}

func bullets(tests []ci.AffectedTest, word func(ci.AffectedTest) string) (text string) {
	var shown []string
	for _, test := range tests {
		if item := word(test); !slices.Contains(shown, item) {
			if len(shown) == maxTests {
				return text + "\nThere are more.\n"
			}
			shown, text = append(shown, item), text+"- "+item+"\n"
		}
	}
	return text
}

func (p *planner) related(s subject, number int) string {
	var lines []string
	for _, f := range slices.Backward(p.filingsCovering(s)) {
		if f.Number != number && f.State == ci.IssueClosed {
			lines = append(lines, fmt.Sprintf("- #%d was about this failure, and was closed on %s.\n", f.Number, date(f.Closed)))
		}
	}
	for _, link := range p.linksOf(s) {
		how := "may be related"
		switch {
		case link.Umbrella:
			how = "is an umbrella issue that lists it"
		case link.Covers && link.Issue.State == ci.IssueClosed:
			how = "was about this failure, and is closed"
		case link.Covers:
			how = "is about this failure too"
		}
		lines = lists.AppendNew(lines, fmt.Sprintf("- %s %s.\n", p.reference(link), how))
	}
	lines = lines[:min(len(lines), maxRelated)]
	for _, other := range p.siblingsOf(s, maxRelated) {
		lines = append(lines, fmt.Sprintf("- It also fails in another way, in %s: %s\n", words.Count(other.Seen().Runs, "run"), shortError(other.Cause)))
	}
	return strings.Join(lines, "")
}

func (p *planner) page(cluster int64) string {
	if p.PublicURL == "" || cluster == 0 {
		return ""
	}
	return "See " + link("its history and every failure", clusterPage(p.Facts, cluster)) + "."
}
