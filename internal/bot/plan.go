package bot

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
)

// Decision is the result of a plan.
type Decision struct {
	// Drafts are the causes that deserve an issue and have none, in the order to file them.
	Drafts []Draft
	// Upkeep has the next write to each issue and pull request that needs one.
	Upkeep []Draft
	// Covered counts the causes that deserve an issue and have one.
	Covered int
	// Recovered are writes whose markers show that they were done, though the log does not say so.
	Recovered []Entry
	// Unsettled are writes that may or may not have taken effect.
	Unsettled []Entry
}

// First is the write to make now. Upkeep comes first, as a closing makes room.
func (d Decision) First() (Draft, bool) {
	for _, draft := range slices.Concat(d.Upkeep, d.Drafts) {
		if draft.Held == "" {
			return draft, true
		}
	}
	return Draft{}, false
}

// Plan decides what to write.
func Plan(facts Facts, policy Policy, now time.Time) Decision {
	return newPlanner(facts, policy, now).plan()
}

// Next is as much of Plan as it takes to know its First, what it recovers and what is unsettled.
func Next(facts Facts, policy Policy, now time.Time) Decision {
	return newPlanner(facts, policy, now).next()
}

type planner struct {
	Facts
	policy Policy
	now    time.Time
	*ledger
	gate *gate
	// reviews are maintainers' decisions in the log, and filed the bot's issues.
	reviews, filed bySignature
	*agenda
	// tracked are the causes that have an open issue of the bot's, or are next to get one.
	tracked testSets
	// onlyNext means that the plan may end at its first write.
	onlyNext bool
	// filings are the bot's issues, oldest first.
	filings []*filing
	// filingsOf has the places of those that are, or were, about each cluster.
	filingsOf map[int64][]int
	links     map[int64][]Link
	decision  Decision
}

func newPlanner(facts Facts, policy Policy, now time.Time) *planner {
	return newAgenda(facts, now).planner(facts, policy, now)
}

// planner takes the facts of which the agenda was made, with the tracker as it is now.
func (a *agenda) planner(facts Facts, policy Policy, now time.Time) *planner {
	policy = policy.WithDefaults()
	p := &planner{Facts: facts, policy: policy, now: now, agenda: a, ledger: newLedger(facts, policy)}
	p.gate = newGate(facts, policy, p.ledger, now)
	p.reviews = index(p.entries, func(e Entry) bool { return e.Key == "" })
	p.filed = index(p.entries, func(e Entry) bool { return e.Outcome == Done })
	p.findFilings()
	p.findLinks()
	p.followGroups()
	return p
}

func (p *planner) next() Decision {
	p.onlyNext = true
	return p.plan()
}

// hasNext reports whether only the first write is wanted, and is known. All that a plan adds later comes after it.
func (p *planner) hasNext() bool {
	return p.onlyNext && slices.ContainsFunc(p.decision.Upkeep, func(d Draft) bool { return d.Held == "" })
}

func (p *planner) plan() Decision {
	p.decision.Recovered = p.recovered
	for _, entry := range p.entries {
		if entry.Outcome == Sending {
			p.decision.Unsettled = append(p.decision.Unsettled, entry)
		}
	}
	for _, step := range []func(){p.showQuarantines, p.tendOwnIssues, p.coverCauses, p.giveEvidence, p.blamePulls, p.greetNewcomers, p.tendIdle} {
		if !p.hasNext() {
			step()
		}
	}
	return p.decision
}

// coverCauses drafts or reopens an issue for each cause that lacks one.
func (p *planner) coverCauses() {
	var open []int64
	for _, f := range p.filings {
		if f.State == ci.IssueOpen {
			open = append(open, f.allClusters()...)
		}
	}
	p.tracked = testSets{}
	for _, cause := range p.causesOf(open) {
		p.tracked.add(cause.Cause)
	}
	for _, cause := range p.byGroup() {
		switch cover := p.coverOf(cause); {
		case cover.reopen != nil:
			p.decision.Covered++
			p.reopen(cover.reopen, cause)
		case cover.covered:
			p.decision.Covered++
		case !p.onlyNext || p.gate.hasRoomForIssue():
			p.file(cause, cover)
		}
	}
	// Those that a closed issue holds back are not put to the maintainers, and come last.
	slices.SortStableFunc(p.decision.Drafts, func(a, b Draft) int { return min(1, len(b.Review)) - min(1, len(a.Review)) })
}

// file drafts an issue.
func (p *planner) file(s subject, c cover) {
	cause, d := s.Cause, p.newIssue(s)
	if c.silenced != "" {
		d.Held = c.silenced
	} else if d.Review, d.Held = p.review(s, c.after.Closed); d.Review != Approved && d.Review != Dismissed {
		d.Held = cmp.Or(p.tooFaint(cause), p.canWait(cause), d.Held)
	}
	if d.Held == "" || d.Waits() {
		d.Held = cmp.Or(p.staleJobs(cause), d.Held)
	}
	if d.Held = cmp.Or(p.mutedPart(s), d.Held); d.Held == "" || d.Waits() {
		p.tracked.add(cause)
	}
	if d.Held = p.gate.pass(d, d.Held); p.onlyNext && (d.Held != "" || len(p.decision.Drafts) > 0) {
		return
	}
	d.Reason = fmt.Sprintf("It keeps %s %s, failed in %s, and has no open issue.", spread(cause), stateWord(cause), words.Count(cause.Seen().Runs, "run"))
	p.decision.Drafts = append(p.decision.Drafts, p.worded(d, s))
}

// newIssue is a subject's draft without its text.
func (p *planner) newIssue(s subject) Draft {
	d := Draft{Action: File, onset: s.Onset(), ClusterID: s.ClusterID, Clusters: s.clusters(), Signatures: s.Signatures, Repo: p.Repo.Name}
	if before, found := p.filed.find(s.Signatures); found {
		d.Topic = fmt.Sprint("after-", before.Issue)
	}
	return d
}

// worded gives a new issue its title, labels, body and marker.
func (p *planner) worded(d Draft, s subject) Draft {
	cause := s.Cause
	d.Title, d.Labels = p.title(cause), p.labels(cause)
	fix := p.proofOf(s.clusters())
	d.Body, d.mark = withProof(p.body(s, 0), fix), marker{news: newsOf(cause), at: p.now.Unix(), broken: cause.State == ci.Broken, group: s.isGroup, quarter: quarterOf(fix)}
	return d
}

// newsOf changes when a cause fails again or its state changes, and not with each run that passes.
func newsOf(cause ci.Cause) string { return sumOf(fmt.Sprint(cause.LastSeen.Unix(), cause.State)) }

// addUpkeep adds a write to an issue that exists.
func (p *planner) addUpkeep(issue ci.Issue, d Draft) {
	if d.Topic != "" && p.done[writeKey{d.Action, topic{issue.Number, d.Topic}}] {
		return
	}
	d.Repo, d.Issue, d.Title = p.Repo.Name, issue.Number, words.Clip(issue.Title, longestTitle)
	d.Held = p.gate.pass(d, cmp.Or(p.muted(d.ClusterID), d.Held))
	p.decision.Upkeep = append(p.decision.Upkeep, d)
}

// say adds a comment, unless it has been made. It reports whether it has.
func (p *planner) say(issue ci.Issue, d Draft) (said bool) {
	if p.said(issue.Number, d.Topic) {
		return true
	}
	d.Action, d.mark.topic = Comment, d.Topic
	p.addUpkeep(issue, d)
	return false
}

// updateComment keeps one comment up to date. It is edited when its news changes, but no sooner than rest after the last time.
func (p *planner) updateComment(issue ci.Issue, d Draft, news string, rest time.Duration) {
	d.mark = marker{topic: d.Topic, news: news, at: p.now.Unix()}
	if n, found := p.notes[topic{issue.Number, d.Topic}]; !found {
		p.say(issue, d)
	} else if n.news != news && p.now.Sub(time.Unix(n.at, 0)) >= rest {
		d.Action, d.CommentID, d.Topic, d.mark.key = EditComment, n.ID, "", n.key
		p.addUpkeep(issue, d)
	}
}
