package query

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/verdict/proof"
)

// BotState is how the bot last ran, and what it has left to write.
type BotState struct {
	botdb.Setup
	LastPass time.Time
	// Outlines are those of the drafts: first those of NewIssues, and then those for issues that exist.
	Outlines  []bot.Draft
	NewIssues int
	Stops     []bot.Stop
}

// BotState says what the bot is doing, and why it is not writing.
func (q *Reader) BotState(ctx context.Context, projectID int32, now time.Time) (BotState, error) {
	setup, setupErr := botdb.GetSetup(ctx, q.Store, projectID)
	last, lastErr := botdb.GetLastPass(ctx, q.Store, projectID)
	outlines, err := botdb.DraftOutlines(ctx, q.Store, projectID)
	newIssues := sort.Search(len(outlines), func(i int) bool { return outlines[i].Action != bot.File })
	setup.Policy = setup.Policy.WithDefaults()
	return BotState{setup, last.At, outlines, newIssues, bot.Stops(setup.Mode, last, outlines, now)}, cmp.Or(setupErr, lastErr, err)
}

// ReadCauses gives the bot's facts their causes and groups, as of their newest run. These groups never lag.
func (q *Reader) ReadCauses(ctx context.Context, projectID int32, facts *bot.Facts) error {
	scope, err := historydb.NewScope(ctx, q.Store, projectID, "", time.Time{}, facts.NewestRun)
	if err != nil {
		return err
	}
	if facts.Causes, err = q.Causes(ctx, projectID, facts.NewestRun); err != nil {
		return err
	}
	if facts.Asked != 0 && !slices.ContainsFunc(facts.Causes, func(c ci.Cause) bool { return c.ClusterID == facts.Asked }) {
		asked, err := q.minorCause(ctx, scope, facts.Asked)
		if err != nil {
			return err
		}
		facts.Causes = append(facts.Causes, asked...)
	}
	grouping, _, err := q.findGroups(ctx, scope)
	facts.Groups, facts.Apart = grouping.Of, grouping.Apart
	return err
}

// ReadProofs follows the bot's signatures to their clusters, and reads the proofs that the facts still lack.
func (q *Reader) ReadProofs(ctx context.Context, projectID int32, facts *bot.Facts, policy bot.Policy, now time.Time) (err error) {
	if facts.Clusters, err = botdb.SignatureClusters(ctx, q.Store, projectID, bot.Signatures(*facts)); err != nil {
		return err
	}
	if facts.Proofs == nil {
		facts.Proofs, facts.Founders = map[int64]proof.Proof{}, map[int64][]string{}
	}
	unread := slices.DeleteFunc(bot.Watched(*facts, policy), func(cluster int64) bool { _, read := facts.Proofs[cluster]; return read })
	if len(unread) == 0 {
		return nil
	}
	if facts.NewestRun.After(now) {
		now = facts.NewestRun
	}
	proofs, err := q.Proofs(ctx, projectID, unread, now)
	if err != nil {
		return err
	}
	founders, err := botdb.Founders(ctx, q.Store, unread)
	for _, cluster := range unread {
		facts.Proofs[cluster], facts.Founders[cluster] = proofs[cluster], founders[cluster]
	}
	return err
}

// ReadTracker adds to the bot's facts what is stored of its repository and its writes. The facts must have their causes.
func (q *Reader) ReadTracker(ctx context.Context, projectID int32, repo issuedb.Repo, facts *bot.Facts) (err error) {
	facts.Repo, facts.MirrorComplete = repo.GitHub, repo.Mark.Complete
	if facts.Log, err = botdb.Writes(ctx, q.Store, projectID, repo.ID); err != nil {
		return err
	}
	if facts.Issues, err = botdb.MarkedIssues(ctx, q.Store, repo.ID); err != nil {
		return err
	}
	if facts.Comments, err = botdb.MarkedComments(ctx, q.Store, repo.ID); err != nil {
		return err
	}
	if facts.Rejected, err = botdb.RejectedLinks(ctx, q.Store, repo.ID); err != nil {
		return err
	}
	if facts.Decisions, err = clusterdb.ClusterDecisions(ctx, q.Store, projectID); err != nil {
		return err
	}
	facts.Links, err = botdb.Links(ctx, q.Store, projectID, repo.ID, facts.Causes)
	return err
}

// BotPull has the failures and obstacles of an open pull request's newest runs.
func (q *Reader) BotPull(ctx context.Context, projectID int32, repo string, issue ci.Issue) (bot.Pull, error) {
	checks, err := q.ownChecks(ctx, projectID, repo, issue.Number, 1)
	pull := bot.Pull{Issue: issue, Green: len(checks.Red) == 0 && !slices.ContainsFunc(checks.Others, func(run historydb.Run) bool { return run.Result != ci.Success })}
	slices.SortFunc(checks.Red, func(a, b RedRun) int { return strings.Compare(a.Job, b.Job) })
	listed := map[bot.PullFailure]bool{}
	for _, run := range checks.Red {
		for _, failure := range run.Verdict.Failures {
			shown := bot.PullFailure{Test: failure.Name, Build: run.Link(), ClusterID: failure.ClusterID, Blame: failure.Accusation.Blame, Quarantined: failure.Cover.Now != nil}
			if failure.JobLevel {
				shown.Test = ""
			}
			if !failure.Retried && !listed[shown] {
				listed[shown], pull.Failures = true, append(pull.Failures, shown)
			}
		}
		for _, obstacle := range run.Verdict.Obstacles {
			pull.Obstacles = append(pull.Obstacles, bot.PullObstacle{Build: run.Link(), Text: obstacle})
		}
	}
	return pull, err
}

// Newcomers lists the issues that people have opened since a time, with the labels and the earlier duplicate that the policy asks for.
func (q *Reader) Newcomers(ctx context.Context, project store.Project, repo issuedb.Repo, policy bot.Policy, since time.Time) (newcomers []bot.Newcomer, err error) {
	if !policy.LabelIssues && !policy.PointAtDuplicates {
		return nil, nil
	}
	issues, err := botdb.IssuesOpenedSince(ctx, q.Store, repo.ID, since)
	if err != nil {
		return nil, err
	}
	dismissed, err := issuedb.DismissalsOf(ctx, q.Store, issues...)
	for i := 0; i < len(issues) && err == nil; i++ {
		newcomer := bot.Newcomer{Issue: issues[i].Issue}
		if newcomer.Issue.Author.IsApp() || triage.IsOurs(newcomer.Issue.Body) {
			continue
		}
		if policy.LabelIssues {
			newcomer.Labels, err = q.sureLabels(ctx, project, repo, newcomer.Issue)
			newcomer.Labels = slices.DeleteFunc(newcomer.Labels, dismissed[issues[i].Cursor].HasLabel)
		}
		if policy.PointAtDuplicates && err == nil {
			newcomer.Like, err = botdb.SureDuplicate(ctx, q.Store, repo.ID, newcomer.Issue.Number)
		}
		newcomers = append(newcomers, newcomer)
	}
	return newcomers, err
}

func (q *Reader) sureLabels(ctx context.Context, project store.Project, repo issuedb.Repo, issue ci.Issue) ([]string, error) {
	model, err := q.LabelModel(ctx, project, repo.GitHub.Name)
	if errors.Is(err, cache.ErrNotReady) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	events, err := issuedb.RepoEvents(ctx, q.Store, repo.ID, issue.Number)
	return model.Sure(issue, events), err
}
