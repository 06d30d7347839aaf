package bot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// labelOf reads the topic of a write to a label: the label, a line break, and the occasion.
func labelOf(topic string) string {
	label, _, _ := strings.Cut(topic, "\n")
	return label
}

func (p *planner) greetNewcomers() {
	for _, n := range p.Newcomers {
		for _, label := range n.Labels {
			if p.policy.LabelIssues && !slices.Contains(n.Issue.Labels, label) {
				p.addUpkeep(n.Issue, Draft{Action: Label, Topic: label, Labels: []string{label}, Reason: "Issues like it nearly always get the label " + label + "."})
			}
		}
		if p.policy.PointAtDuplicates && n.Like != 0 {
			// "Duplicate of" at the start of a comment would mark it as one.
			p.say(n.Issue, Draft{Topic: duplicateTopic, Reason: fmt.Sprintf("It is much like issue %d.", n.Like),
				Body: fmt.Sprintf("This reads much like #%d. If it is the same problem, please add what you know there. If not, ignore this.\n", n.Like)})
		}
	}
}

// tendIdle warns, labels, and later closes. Taking the label off stops that, and so does writing.
func (p *planner) tendIdle() {
	if !p.policy.MarkStale {
		return
	}
	label, idle := p.policy.StaleLabel, map[int]bool{}
	for _, i := range p.Idle {
		idle[i.Issue.Number] = true
		about := fmt.Sprint(staleTopic, i.Since.Unix())
		d := Draft{Topic: about, Reason: "Nobody has written since " + date(i.Since) + "."}
		if d.Body = d.Reason + " If this still matters, please say so."; p.policy.CloseStaleAfter > 0 {
			d.Body += " Otherwise it will be closed in " + span(p.policy.CloseStaleAfter) + "."
		}
		if d.Body += "\n"; p.filingNumbered(i.Issue.Number) != nil || !p.say(i.Issue, d) {
			continue
		}
		warning, stands := p.notes[topic{i.Issue.Number, about}]
		switch waited := p.now.Sub(warning.Created); {
		case !stands:
		case !slices.Contains(i.Issue.Labels, label):
			if waited < longestUnseen {
				p.addUpkeep(i.Issue, Draft{Action: Label, Topic: label + "\n" + about, Labels: []string{label}, Reason: d.Reason})
			}
		case p.policy.CloseStaleAfter > 0 && waited >= p.policy.CloseStaleAfter && i.Issue.StateReason != "reopened":
			p.addUpkeep(i.Issue, Draft{Action: Close, Topic: about, StateReason: "not_planned", Reason: "Nobody answered the warning of " + date(warning.Created) + "."})
		}
	}
	for _, entry := range p.entries {
		issue := p.issues[entry.Issue]
		if entry.Action == Label && entry.Outcome == Done && strings.HasPrefix(entry.Topic, label+"\n") && !idle[entry.Issue] && issue.State == ci.IssueOpen && slices.Contains(issue.Labels, label) {
			p.addUpkeep(issue, Draft{Action: Unlabel, Topic: entry.Topic, Labels: []string{label}, Reason: "It is no longer stale."})
		}
	}
}
