package bot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// The topics of comments. Those that end in a dash are followed by a time or a number.
const (
	brokenTopic    = "broken"
	fixedTopic     = "fixed-"
	mergedTopic    = "merged-"
	returnTopic    = "back-"
	evidenceTopic  = "evidence"
	blameTopic     = "blame"
	duplicateTopic = "duplicate"
	staleTopic     = "stale-"

	quarantineTopic = "quarantine-"
)

func isReturn(topic string) bool { return strings.HasPrefix(topic, returnTopic) }

// isUnasked reports whether a comment is on a person's issue.
func isUnasked(topic string) bool {
	return topic == evidenceTopic || topic == duplicateTopic || strings.HasPrefix(topic, staleTopic)
}

func (p *planner) tendOwnIssues() {
	for i, f := range p.filings {
		if p.hasNext() {
			return
		}
		if f.parted != nil {
			p.reopenParted(f)
		}
		if f.State != ci.IssueOpen || len(f.clusters) == 0 {
			continue
		}
		original := slices.IndexFunc(p.filings[:i], func(older *filing) bool {
			return older.State == ci.IssueOpen && !slices.ContainsFunc(f.clusters, func(c int64) bool { return !slices.Contains(older.clusters, c) })
		})
		if original >= 0 {
			older := p.filings[original]
			p.close(f, Draft{Topic: fmt.Sprint(mergedTopic, older.Number), StateReason: "duplicate", DuplicateOfID: older.ID,
				Body:   fmt.Sprintf("Duplicate of #%d\n\nThe two turned out to have one cause, so Flakeline keeps the older issue.\n", older.Number),
				Reason: fmt.Sprintf("Its cluster was merged with that of issue %d.", older.Number)})
		} else if causes := p.causesAmong(f.clusters); len(causes) > 0 {
			p.refresh(f, bundle(causes))
		} else if proof, stopped := p.stopped(f.allClusters()); stopped {
			p.close(f, Draft{Topic: fmt.Sprint(fixedTopic, proof.Last.Unix()), StateReason: "completed",
				Body: "Closing, as this failure has stopped. " + whyStopped(proof) + "\n\nFlakeline goes on watching, and will say so if it comes back.\n", Reason: whyStopped(proof)})
		}
		p.showProgress(f)
	}
}

// causesAmong leaves out those that are to be left alone, unless all are.
func (p *planner) causesAmong(clusters []int64) []subject {
	causes := p.causesOf(clusters)
	if others := slices.DeleteFunc(slices.Clone(causes), func(s subject) bool { return p.leftAlone(s) != "" }); len(others) > 0 {
		return others
	}
	return causes
}

// change is a write to the body of the bot's issue, which so far alters only the marker.
func (f *filing) change(action Action, reason string) Draft {
	return Draft{Action: action, ClusterID: f.allClusters()[0], Signatures: f.signatures, Reason: reason, mark: f.mark, onto: &f.Body}
}

// close says why, and then closes. A person who reopens the issue has the last word on that evidence.
func (p *planner) close(f *filing, why Draft) {
	d := f.change(Close, why.Reason)
	why.ClusterID, why.Signatures = d.ClusterID, d.Signatures
	if f.mark.closed != why.Topic && p.say(f.Issue, why) {
		d.Topic, d.mark.closed, d.StateReason, d.DuplicateOfID = why.Topic, why.Topic, why.StateReason, why.DuplicateOfID
		p.addUpkeep(f.Issue, p.withProgress(f, d))
	}
}

func (p *planner) refresh(f *filing, s subject) {
	cause := s.Cause
	// An issue from before markers had a time does not say what it was filed as.
	if !p.tellOwner(f, s) && cause.State == ci.Broken && !f.mark.broken && f.mark.at != 0 && !p.say(f.Issue, Draft{
		Topic: brokenTopic, ClusterID: cause.ClusterID, Signatures: f.signatures, Reason: "It was flaky, and is now broken.", Held: p.leftAlone(s),
		Body: "This was flaky, and is now **broken**.\n\n" + p.where(s, maxTestsInAComment),
	}) {
		return
	}
	if _, intact := section(f.Body); !intact || f.mark.news == newsOf(cause) || p.now.Sub(time.Unix(f.mark.at, 0)) < day {
		return
	}
	d := f.change(Update, "It has failed again, or changed its state, since its issue was last brought up to date.")
	fix := p.proofOf(f.allClusters())
	d.ClusterID, d.Body, d.Held, d.mark.quarter = cause.ClusterID, withProof(p.body(s, f.Number), fix), p.leftAlone(s), quarterOf(fix)
	d.mark.news, d.mark.at, d.mark.broken = newsOf(cause), p.now.Unix(), f.mark.broken || cause.State == ci.Broken
	p.addUpkeep(f.Issue, d)
}

func (p *planner) hasUpkeep(f *filing) bool {
	return slices.ContainsFunc(p.decision.Upkeep, func(d Draft) bool { return d.Issue == f.Number })
}

func (p *planner) reopen(f *filing, s subject) {
	cause := s.Cause
	// Several causes can share an issue.
	if p.tooFaint(cause) != "" || p.hasUpkeep(f) {
		return
	}
	d := f.change(Reopen, "It has failed again since the fix, last on "+date(cause.LastSeen)+".")
	d.ClusterID, d.Topic = cause.ClusterID, fmt.Sprint(returnTopic, f.Closed.Unix())
	d.Held = cmp.Or(p.leftAlone(s), p.staleJobs(cause))
	d.mark.closed, d.mark.broken = "", f.mark.broken || cause.State == ci.Broken
	if p.say(f.Issue, Draft{Topic: d.Topic, ClusterID: cause.ClusterID, Signatures: f.signatures, Reason: d.Reason, Held: d.Held,
		Body: "Reopening, as this failure has come back since the issue was closed.\n\n" + p.where(s, maxTestsInAComment) + "\nRecent builds with it:\n\n" + builds(s)}) {
		p.addUpkeep(f.Issue, p.withProgress(f, d))
	}
}

// reopenParted takes back the bot's closing of an issue as a duplicate, once the merge behind that is undone.
func (p *planner) reopenParted(f *filing) {
	causes := p.causesAmong(f.clusters)
	if len(causes) == 0 {
		return
	}
	d := f.change(Reopen, fmt.Sprintf("Its cluster is no longer merged with that of issue %d.", f.parted.Number))
	d.Topic, d.Held, d.mark.closed = fmt.Sprint(returnTopic, f.Closed.Unix()), p.leftAlone(causes[0]), ""
	if p.say(f.Issue, Draft{Topic: d.Topic, ClusterID: d.ClusterID, Signatures: f.signatures, Reason: d.Reason, Held: d.Held,
		Body: "Reopening, as this has turned out to have a cause of its own after all.\n"}) {
		p.addUpkeep(f.Issue, d)
	}
}
