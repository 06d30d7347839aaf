package bot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/redact"
	"github.com/flakeline/flakeline/internal/text/words"
)

const (
	// quarantineLead begins the first line of the bot's section, or of its evidence, while the cause is quarantined.
	quarantineLead = "**Quarantined** "
	// In bytes. A reason or an owner of the greatest length is cut only if it is not ASCII.
	longestReason, longestOwner = 500, 100
)

// quarantineOf is the first that is in force in any of some clusters.
func (p *planner) quarantineOf(clusters []int64) (ci.Quarantine, bool) {
	at := slices.IndexFunc(p.Quarantines, func(q ci.Quarantine) bool { return slices.Contains(clusters, q.ClusterID) })
	if at < 0 {
		return ci.Quarantine{}, false
	}
	return p.Quarantines[at], true
}

func quarantineTerms(q ci.Quarantine) string {
	by := "by "
	if q.ByPolicy {
		by = "by the policy, for "
	}
	return by + code(q.Owner, longestOwner) + " until " + words.Minute(q.Until) + ": " + code(q.Reason, longestReason) + "."
}

// quarantineParagraph is empty unless one of the clusters is quarantined.
func (p *planner) quarantineParagraph(clusters []int64) string {
	q, found := p.quarantineOf(clusters)
	if !found {
		return ""
	}
	return quarantineLead + quarantineTerms(q) + " This failure does not block the check meanwhile, and any other failure of its tests still does.\n\n"
}

// withQuarantine begins a body with that paragraph, in place of any earlier one.
func (p *planner) withQuarantine(body string, clusters []int64) string {
	if strings.HasPrefix(body, quarantineLead) {
		_, body, _ = strings.Cut(body, "\n\n")
	}
	return p.quarantineParagraph(clusters) + body
}

// showQuarantines edits an issue as soon as a quarantine is set, changed or over. A closed one only has that paragraph corrected.
func (p *planner) showQuarantines() {
	for _, f := range p.filings {
		if _, quarantined := p.quarantineOf(f.clusters); !quarantined && !strings.Contains(f.Body, quarantineLead) {
			continue
		}
		was, intact := f.ownText()
		if !intact || len(f.clusters) == 0 || f.State != ci.IssueOpen && !strings.HasPrefix(was, quarantineLead) {
			continue
		}
		// The stored copy of an issue is redacted.
		if text := p.withQuarantine(was, f.clusters); text != was && redact.Text(text) != was {
			d := f.change(Update, "Its quarantine was set or changed, or is over.")
			d.Body, d.Held = text, p.leftAlone(alone(ci.Cause{ClusterID: f.clusters[0]}))
			p.addUpkeep(f.Issue, d)
		}
	}
}

// tellOwner comments once that a quarantined cause has turned into a breakage. It reports whether that is said, or next to be.
func (p *planner) tellOwner(f *filing, s subject) bool {
	at := slices.IndexFunc(p.Quarantines, func(q ci.Quarantine) bool { return q.IsBreakage() && slices.Contains(f.clusters, q.ClusterID) })
	if at < 0 {
		return slices.ContainsFunc(p.entries, func(e Entry) bool {
			return e.Issue == f.Number && e.Outcome == Done && strings.HasPrefix(e.Topic, quarantineTopic)
		})
	}
	q := p.Quarantines[at]
	p.say(f.Issue, Draft{Topic: fmt.Sprint(quarantineTopic, q.Broke.Unix()), ClusterID: q.ClusterID, Signatures: f.signatures, Held: p.leftAlone(s),
		Reason: "It is quarantined, and has turned into a breakage.",
		Body: "For " + code(q.Owner, longestOwner) + ": this is quarantined, and is now **broken**. The quarantine holds until " + words.Minute(q.Until) +
			", so the check goes on passing it.\n\n" + p.where(s, maxTestsInAComment)})
	return true
}
