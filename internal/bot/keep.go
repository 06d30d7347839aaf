package bot

import (
	"cmp"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// keep adds a write to an issue that exists.
func (p *planner) keep(issue ci.Issue, d Draft) {
	if d.Topic != "" && p.done[deed{d.Action, topic{issue.Number, d.Topic}}] {
		return
	}
	d.Repo, d.Issue, d.Title = p.Repo.Name, issue.Number, clip(issue.Title, longestTitle)
	d.Held = p.gate.pass(d, cmp.Or(p.muted(d.ClusterID), d.Held))
	p.decision.Upkeep = append(p.decision.Upkeep, d)
}

// say adds a comment, unless it has been made. It reports whether it has.
func (p *planner) say(issue ci.Issue, d Draft) (said bool) {
	if p.said(issue.Number, d.Topic) {
		return true
	}
	d.Action, d.mark.topic = Comment, d.Topic
	p.keep(issue, d)
	return false
}

// keepSaying keeps one comment up to date. It is edited when its news changes, but no sooner than rest after the last time.
func (p *planner) keepSaying(issue ci.Issue, d Draft, news string, rest time.Duration) {
	d.mark = marker{topic: d.Topic, news: news, at: p.now.Unix()}
	if n, found := p.notes[topic{issue.Number, d.Topic}]; !found {
		p.say(issue, d)
	} else if n.news != news && p.now.Sub(time.Unix(n.at, 0)) >= rest {
		d.Action, d.CommentID, d.Topic, d.mark.key = EditComment, n.ID, "", n.key
		p.keep(issue, d)
	}
}
