package bot

import (
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Filing is the plan for the cluster that a triager wants an issue for. With no draft and nothing unsettled, Open or Refusal says why.
type Filing struct {
	Decision
	// Open is an issue that the cause already has.
	Open    Link
	Refusal string
}

// FileNow drafts the issue for Facts.Asked. Nothing holds that back but the chance that the cause has an open one.
func FileNow(facts Facts, policy Policy, now time.Time) (f Filing) {
	p := newPlanner(facts, policy, now)
	f.Recovered = p.recovered
	subjects := p.byGroup()
	at := slices.IndexFunc(subjects, func(s subject) bool { return s.has(facts.Asked) })
	if at < 0 {
		f.Refusal = "It has not failed in the 14 days up to the newest run, so there is nothing to write an issue from."
		return f
	}
	s := subjects[at]
	if p.coverOf(s).covered {
		f.Open, f.Refusal = p.whatCovers(s)
		return f
	}
	if entry, found := p.gate.doubtful.find(s.Signatures); found {
		f.Refusal = whoseMarker(fmt.Sprint("Issue ", entry.Issue), entry.Author)
		return f
	}
	for _, entry := range p.entries {
		if entry.Action == File && entry.Outcome == Sending && lists.Overlap(entry.Signatures, s.Signatures) {
			f.Unsettled = append(f.Unsettled, entry)
		}
	}
	if len(f.Unsettled) == 0 {
		d := p.worded(p.newIssue(s), s)
		d.Review, _ = p.review(s, time.Time{})
		d.Reason = "File it now."
		f.Drafts = []Draft{d}
	}
	return f
}

// whatCovers finds what covers a subject. Where that is no open issue in the mirror, it says what it is.
func (p *planner) whatCovers(s subject) (open Link, otherwise string) {
	otherwise = "A rule names its issue. To file another, change that rule."
	for _, f := range p.filingsCovering(s) {
		switch {
		case f.State == ci.IssueOpen:
			return Link{Repo: p.Repo.Name, Issue: f.Issue}, ""
		case f.parted != nil:
			otherwise = fmt.Sprintf("The bot is about to reopen #%d for it.", f.Number)
		case f.State != ci.IssueClosed:
			otherwise = fmt.Sprintf("Its issue #%d was deleted or transferred, so it may be open elsewhere.", f.Number)
		}
	}
	for _, link := range p.linksOf(s) {
		if p.silences(link) && link.Issue.State != ci.IssueClosed {
			return link, ""
		}
	}
	return Link{}, otherwise
}
