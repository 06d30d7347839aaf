package news

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// In bytes. A name is cut before the line that it stands in, so that it leaves room for the rest.
const longestName, longestTitle, longestLine = 140, 250, 500

// TestMessage is what an admin sends to try a route.
func TestMessage(project, route string) Message {
	return Site{Project: project}.finished(Message{Kind: KindTest, Title: "A test of the route " + route, Lines: []string{"If you can read this, the route works."}})
}

// finished names the project, and makes each part one short line. So users' text cannot pass for a line of ours.
func (s Site) finished(m Message) Message {
	if m.Kind != KindSet {
		m.Title = "[" + s.Project + "] " + m.Title
	}
	m.Title, m.Lines = clipped(m.Title, longestTitle), lists.Map(m.Lines, func(line string) string { return clipped(line, longestLine) })
	return m
}

func clipped(text string, limit int) string {
	return words.Clip(words.ShowDirectionMarks(words.OneLine(text)), limit)
}

// link is the address of one of the project's pages. Its query is given as names and values in turn.
func (s Site) link(path string, query ...string) string {
	if s.PublicURL == "" {
		return ""
	}
	values := url.Values{}
	for pair := range slices.Chunk(query, 2) {
		if pair[1] != "" {
			values.Set(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix(strings.TrimRight(s.PublicURL, "/")+"/p/"+url.PathEscape(s.Project)+path+"?"+values.Encode(), "?")
}

func (s Site) clusterLink(id int64) string { return s.link(fmt.Sprint("/clusters/", id)) }

// causeMessage says what fails, how, where and whose it is, with some lines of its own in between.
func (s Site) causeMessage(kind Kind, heading string, causes []Cause, own ...string) Message {
	tests := testsOf(causes)
	m := Message{Kind: kind, Title: heading + ": " + cmp.Or(testNames(tests), fmt.Sprint("cluster ", causes[0].ID)),
		URL: s.clusterLink(causes[0].ID), Clusters: clustersOf(causes), Owners: ownersOf(tests)}
	problem := causes[0].Title
	if len(m.Clusters) > 1 {
		problem += " (one of " + words.Count(len(m.Clusters), "error") + ")"
	}
	issues := lists.Map(causes, func(c Cause) string { return c.Issue })
	m.Lines = filled(slices.Concat([]string{labelled("Error", problem), labelled("Suite", suites(tests)), labelled("Where", places(tests))}, own,
		[]string{labelled("Owner", some(m.Owners, 3)), labelled("Issue", cmp.Or(issues...))}))
	return m
}

func (s Site) brokenMessage(causes []Cause, first Test, relapse bool) Message {
	const mostSuspects = 3
	lines := []string{fmt.Sprintf("Since: %s, build %s %s", words.Minute(first.FirstBad.Started), first.FirstBad.Build, first.FirstBad.URL), labelled("Commits", commitRange(first))}
	var suspects []string
	for _, pull := range first.Suspects {
		line := fmt.Sprintf("Suspect: #%d %s, by %s", pull.Number, clipped(pull.Title, longestName), pull.Author)
		if len(pull.Named) > 0 {
			line += ", which changed " + some(pull.Named, 1)
		}
		suspects = append(suspects, line+" "+pull.URL)
	}
	lines = append(lines, firstLines(suspects, mostSuspects)...)
	if at := slices.IndexFunc(causes, func(c Cause) bool { return c.Quarantine != nil }); at >= 0 {
		q := causes[at].Quarantine
		lines = append(lines, "It is quarantined by "+q.Owner+", so the check goes on passing it until "+words.Minute(q.Until)+".")
	}
	if relapse {
		return s.causeMessage(KindBroken, "Broken again", causes, append(lines, "You will hear of it next when it has been well for a day.")...)
	}
	return s.causeMessage(KindBroken, "Broken", causes, lines...)
}

func commitRange(t Test) string {
	good, bad := t.LastGood.Commit, t.FirstBad.Commit
	switch {
	case good == "" || bad == "":
		return ""
	case ci.SameCommit(good, bad):
		return "none. The same commit, " + ci.ShortCommit(bad, 8) + ", passed before."
	}
	return ci.ShortCommit(good, 8) + "..." + ci.ShortCommit(bad, 8) + " " + ci.CompareURL(t.LastGood, t.FirstBad)
}

// recoveredMessage also makes itself the incident's last.
func (d *decision) recoveredMessage(i *Incident) Message {
	tests := slices.DeleteFunc(lists.Map(i.Tests, func(ref Ref) Test { return d.Remembered[ref] }), func(t Test) bool { return !isMended(t) })
	lines := filled([]string{labelled("Suite", suites(tests)), labelled("Where", places(tests)), "It was broken from " + words.Minute(i.Began) + "."})
	if slices.ContainsFunc(tests, func(t Test) bool { return t.State == ci.Flaky }) {
		lines = append(lines, "It passes again, but is still flaky.")
	}
	m := Message{Kind: KindRecovered, Title: "Recovered: " + testNames(tests), Lines: lines, URL: d.clusterLink(i.Clusters[0]),
		Clusters: i.Clusters, Owners: ownersOf(tests), Topics: []string{endOf + i.Topic}, Follows: []string{i.Topic}}
	i.Topic = m.Topics[0]
	return m
}

func (s Site) flakyMessage(causes []Cause) Message {
	worst := slices.MaxFunc(causes, func(a, b Cause) int { return a.FailedRuns - b.FailedRuns })
	return s.causeMessage(KindFlaky, "New flake", causes, "Since: "+words.Minute(worst.FirstSeen), "Harm: "+worst.inWords())
}

func (h Harm) inWords() string {
	parts := []string{words.Count(h.FailedRuns, "failed run")}
	if h.PullsBlocked > 0 {
		parts = append(parts, words.Count(h.PullsBlocked, "pull request")+" blocked")
	}
	if h.Hours > 0 {
		parts = append(parts, hours(h.Hours)+" of CI lost")
	}
	return strings.Join(parts, ", ")
}

func hours(n float64) string { return fmt.Sprintf("%.1f h", n) }

// listOf makes one message of many of a kind.
func (s Site) listOf(messages []Message) Message {
	const mostListed = 8
	kind := messages[0].Kind
	about := map[Kind]struct{ title, path string }{
		KindBroken: {"%s causes have broken tests", ""}, KindRecovered: {"%s causes have recovered", ""}, KindFlaky: {"%s new flakes do harm", "/clusters"},
		KindQuarantine: {"%s quarantines need a look", "/quarantines"}, KindSource: {"News of %s sources", "/sources"}, KindSet: {"%s sets have changed", "/signal"},
	}[kind]
	list := Message{Kind: kind, Title: fmt.Sprintf(about.title, words.Number(len(messages))), URL: s.link(about.path)}
	for _, m := range messages {
		list.Lines, list.Clusters = append(list.Lines, "- "+clipped(m.Title, longestName)+" "+m.URL), append(list.Clusters, m.Clusters...)
		list.Topics, list.Follows, list.Owners = append(list.Topics, m.Topics...), append(list.Follows, m.Follows...), append(list.Owners, m.Owners...)
	}
	list.Lines, list.Owners = firstLines(list.Lines, mostListed), distinct(list.Owners)
	return list
}

func testNames(tests []Test) string {
	return some(lists.Map(tests, func(t Test) string {
		if t.JobLevel {
			return "the job " + t.Job
		}
		return t.Name
	}), 1)
}

func suites(tests []Test) string {
	return some(filled(lists.Map(tests, func(t Test) string { return t.Suite })), 1)
}

func places(tests []Test) string {
	return some(lists.Map(tests, func(t Test) string {
		switch {
		case t.Presubmit:
			return t.Job + " on pull requests"
		case t.Branch != "":
			return t.Job + " on " + t.Branch
		}
		return t.Job
	}), 2)
}

func ownersOf(tests []Test) (owners []string) {
	for _, test := range tests {
		owners = lists.AppendNew(owners, test.Owners...)
	}
	return owners
}

// some names the first of the distinct names, and counts the rest.
func some(names []string, limit int) string {
	names = distinct(names)
	text := strings.Join(lists.Map(names[:min(len(names), limit)], func(name string) string { return clipped(name, longestName) }), ", ")
	if len(names) > limit {
		text += " and " + words.Number(len(names)-limit) + " more"
	}
	return text
}

func firstLines(lines []string, limit int) []string {
	if len(lines) <= limit {
		return lines
	}
	return append(lines[:limit:limit], "And "+words.Number(len(lines)-limit)+" more.")
}

// labelled is empty for an empty value, and filled drops such lines.
func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + ": " + value
}

func filled(lines []string) []string {
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}
