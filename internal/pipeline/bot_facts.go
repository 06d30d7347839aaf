package pipeline

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/quarantinedb"
	"github.com/flakeline/flakeline/internal/util/throttle"
)

// A runner's clock can be hours ahead. A run dated further off must not make an archive look fresh.
const mostClockSkew = 24 * time.Hour

// readCauses reads the facts that no write changes.
func (p *botPass) readCauses(ctx context.Context) (err error) {
	if p.regroupings, err = clusterdb.Regroupings(ctx, p.Store, p.project.ID); err != nil {
		return err
	}
	facts := &p.facts
	facts.Proofs = nil
	facts.Project, facts.PublicURL = p.project.Name, p.settings.PublicURL
	if facts.Quarantines, err = quarantinedb.InForce(ctx, p.Store, p.project.ID, p.Now()); err != nil {
		return err
	}
	if facts.NewestRun, err = historydb.NewestRunBefore(ctx, p.Store, p.project.ID, p.Now().Add(mostClockSkew)); err != nil || facts.NewestRun.IsZero() {
		return err
	}
	return p.Query().ReadCauses(ctx, p.project.ID, facts)
}

// plan decides from what is stored now, and enters in the log what the markers reveal.
func (p *botPass) plan(ctx context.Context, decide func(bot.Facts, bot.Policy, time.Time) bot.Decision) (decision bot.Decision, err error) {
	readTracker := func(ctx context.Context) error { return p.Query().ReadTracker(ctx, p.project.ID, p.repo, &p.facts) }
	readProofs := func(ctx context.Context) error {
		return p.Query().ReadProofs(ctx, p.project.ID, &p.facts, p.settings.Policy, p.Now())
	}
	reads, background := []func(context.Context) error{readTracker, readProofs, p.readPulls, p.readNewcomers, p.readIdle}, p.Throttle
	if p.facts.Asked != 0 { // A triager is waiting, and for one new issue only.
		reads, background = reads[:2], nil
	}
	if err := inOrder(ctx, reads...); err != nil {
		return decision, err
	}
	// Decisions go by cluster, so they say nothing of causes that were read before a merge, a split or a rule.
	if regroupings, err := clusterdb.Regroupings(ctx, p.Store, p.project.ID); err != nil {
		return decision, err
	} else if regroupings != p.regroupings {
		if err := p.readCauses(ctx); err != nil {
			return decision, err
		}
		return p.plan(ctx, decide)
	}
	if facts := &p.facts; p.client != nil && facts.MirrorComplete && !p.askedSelf && bot.NeedsSelf(*facts) {
		p.askedSelf = true
		// A failure leaves the account unknown, which holds back every cause that has a marker.
		facts.Self, facts.SelfIsApp, p.selfFault = p.client.Self(ctx)
		return p.plan(ctx, decide)
	}
	err = background.Do(ctx, throttle.Task{}, func() error {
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

const (
	// An issue or a run is news for this long, so switching a feature on does not stir up the past.
	newsLasts = 48 * time.Hour
	// A pass blames this many pull requests.
	mostPulls = 100
)

func (p *botPass) readPulls(ctx context.Context) error {
	if !p.settings.Policy.PullComments {
		return nil
	}
	open, err := botdb.OpenPullsTestedSince(ctx, p.Store, p.project.ID, p.repo, p.Now().Add(-newsLasts), mostPulls)
	if p.facts.Pulls = nil; p.blamed == nil {
		p.blamed = map[int]bot.Pull{}
	}
	for i := 0; i < len(open) && err == nil; i++ {
		pull, known := p.blamed[open[i].Number]
		if !known {
			pull, err = p.Query().BotPull(ctx, p.project.ID, p.repo.GitHub.Name, open[i])
		}
		p.blamed[open[i].Number], p.facts.Pulls = pull, append(p.facts.Pulls, pull)
	}
	return err
}

func (p *botPass) readIdle(ctx context.Context) (err error) {
	if p.settings.Policy.MarkStale {
		p.facts.Idle, err = botdb.IdleIssues(ctx, p.Store, p.project.ID, p.repo, p.Now())
	}
	return err
}

func (p *botPass) readNewcomers(ctx context.Context) (err error) {
	p.facts.Newcomers, err = p.Query().Newcomers(ctx, p.project, p.repo, p.settings.Policy, p.Now().Add(-newsLasts))
	return err
}
