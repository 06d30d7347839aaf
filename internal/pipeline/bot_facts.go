package pipeline

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/util/throttle"
)

// A runner's clock can be hours ahead. A run dated further off must not make an archive look fresh.
const mostClockSkew = 24 * time.Hour

// readCauses reads the facts that no write changes.
func (p *botPass) readCauses(ctx context.Context) (err error) {
	facts := &p.facts
	facts.Project, facts.PublicURL = p.project.Name, p.settings.PublicURL
	if facts.NewestRun, err = p.Store.NewestRunBefore(ctx, p.project.ID, p.Now().Add(mostClockSkew)); err != nil || facts.NewestRun.IsZero() {
		return err
	}
	facts.Causes, err = p.Store.Causes(ctx, p.project.ID, facts.NewestRun)
	return err
}

// plan decides from what is stored now, and enters in the log what the markers reveal.
func (p *botPass) plan(ctx context.Context, decide func(bot.Facts, bot.Policy, time.Time) bot.Decision) (decision bot.Decision, err error) {
	readTrails := func(ctx context.Context) error { return p.readTrails(ctx, p.project.ID, &p.facts, p.settings.Policy) }
	if err := inOrder(ctx, p.readTracker, readTrails, p.readPulls, p.readNewcomers, p.readIdle); err != nil {
		return decision, err
	}
	if facts := &p.facts; p.client != nil && facts.MirrorComplete && !p.askedSelf && bot.NeedsSelf(*facts) {
		p.askedSelf = true
		// A failure leaves the account unknown, which holds back every cause that has a marker.
		facts.Self, facts.SelfIsApp, p.selfFault = p.client.Self(ctx)
		return p.plan(ctx, decide)
	}
	err = p.Throttle.Do(ctx, throttle.Task{}, func() error {
		decision = decide(p.facts, p.settings.Policy, p.Now())
		return nil
	})
	for _, entry := range decision.Recovered {
		if err := p.Settle(ctx, entry); err != nil {
			return decision, err
		}
	}
	return decision, err
}

func (p *botPass) readTracker(ctx context.Context) (err error) {
	facts := &p.facts
	facts.Repo, facts.MirrorComplete = p.repo.GitHub, p.repo.Mark.Complete
	if facts.Log, err = p.Store.BotWrites(ctx, p.project.ID, p.repo.ID); err != nil {
		return err
	}
	if facts.Issues, err = p.Store.MarkedIssues(ctx, p.repo.ID); err != nil {
		return err
	}
	if facts.Comments, err = p.Store.MarkedComments(ctx, p.repo.ID); err != nil {
		return err
	}
	if facts.Rejected, err = p.Store.RejectedLinks(ctx, p.repo.ID); err != nil {
		return err
	}
	if facts.Muted, err = p.Store.Mutes(ctx, p.project.ID); err != nil {
		return err
	}
	facts.Links, err = p.Store.BotLinks(ctx, p.project.ID, p.repo.ID, facts.Causes)
	return err
}

// readTrails follows the bot's signatures to their clusters, and reads the trails that the facts still lack.
func (r *Runner) readTrails(ctx context.Context, projectID int32, facts *bot.Facts, policy bot.Policy) (err error) {
	if facts.Clusters, err = r.Store.SignatureClusters(ctx, projectID, bot.Signatures(*facts)); err != nil {
		return err
	}
	if facts.Trails == nil {
		facts.Trails, facts.Founders = map[int64][]bot.Trail{}, map[int64][]string{}
	}
	var unread []int64
	for _, cluster := range bot.Watched(*facts, policy) {
		if _, read := facts.Trails[cluster]; !read {
			unread = append(unread, cluster)
		}
	}
	if len(unread) == 0 {
		return nil
	}
	trails, err := r.Store.Trails(ctx, projectID, unread, facts.NewestRun)
	if err != nil {
		return err
	}
	founders, err := r.Store.Founders(ctx, unread)
	for _, cluster := range unread {
		facts.Trails[cluster], facts.Founders[cluster] = trails[cluster], founders[cluster]
	}
	return err
}
