package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/text/words"
)

// BotSettings say what the bot may do, and where.
type BotSettings struct {
	// Mode is plan if empty.
	Mode bot.Mode
	// Repo is OWNER/REPO. If empty, it is the only repository that the project mirrors.
	Repo   string
	Policy bot.Policy
	// PublicURL is where readers of an issue can reach the dashboard. It may be empty.
	PublicURL string
}

// BotResult is what a pass of the bot did, also one that ended in an error.
type BotResult struct {
	// Repo is empty if there is nowhere to file.
	Repo string
	// Done are all its writes, and Filed the new issues among them.
	Done, Filed []bot.Entry
	// Drafts are what is left to file, and Upkeep what is left to write to issues that exist.
	Drafts, Upkeep []bot.Draft
	// Covered counts the causes that have an issue, those in Filed too.
	Covered int
}

// Tend runs the bot: it mirrors its repository if the settings name one, plans, writes if live, and stores what is left as drafts.
func (r *Runner) Tend(ctx context.Context, project Project) (BotResult, error) {
	settings := project.Bot
	settings.Mode = cmp.Or(settings.Mode, bot.ModePlan)
	pass := &botPass{Runner: r, client: r.GitHub, project: project.Project, settings: settings}
	pass.readsHistory = !slices.ContainsFunc(project.Repos, func(repo string) bool { return strings.EqualFold(repo, settings.Repo) })
	err := botdb.SetSetup(ctx, r.Store, project.ID, settings.setup())
	if err == nil && settings.Mode == bot.ModeLive {
		pass.facts.Obstacle, err = r.unfinishedSource(ctx, project)
	}
	if err == nil {
		err = pass.inTurn(ctx)
	}
	last := bot.LastPass{At: r.Now(), Obstacle: pass.facts.Obstacle}
	if err != nil {
		last.Fault, err = words.OneLine(err.Error()), fmt.Errorf("bot: %w", err)
	}
	if ctx.Err() == nil {
		err = cmp.Or(err, botdb.SetLastPass(ctx, r.Store, project.ID, last))
	}
	return pass.result, err
}

func (s BotSettings) setup() botdb.Setup {
	return botdb.Setup{Mode: cmp.Or(s.Mode, bot.ModePlan), Repo: s.Repo, Policy: s.Policy, PublicURL: s.PublicURL}
}

// skipBot records that the bot has made no pass, because its repository could not be read.
func (r *Runner) skipBot(ctx context.Context, project Project) error {
	return cmp.Or(botdb.SetSetup(ctx, r.Store, project.ID, project.Bot.setup()), botdb.SetLastPass(ctx, r.Store, project.ID,
		bot.LastPass{At: r.Now(), Fault: "the issues of " + project.Bot.Repo + " could not be read, and the Sources page says why"}))
}

// Redraft plans from what is stored, and asks GitHub nothing. Without a mode it takes the settings of the bot's last pass.
func (r *Runner) Redraft(ctx context.Context, project store.Project, settings BotSettings) error {
	if settings.Mode == "" {
		setup, err := botdb.GetSetup(ctx, r.Store, project.ID)
		if err != nil {
			return err
		}
		settings = BotSettings{Mode: setup.Mode, Repo: setup.Repo, Policy: setup.Policy, PublicURL: setup.PublicURL}
	}
	last, err := botdb.GetLastPass(ctx, r.Store, project.ID)
	if err != nil {
		return err
	}
	if settings.Mode != bot.ModeOff {
		settings.Mode = bot.ModePlan
	}
	// What stopped the last pass holds the drafts until another has been tried.
	return (&botPass{Runner: r, project: project, settings: settings, facts: bot.Facts{Obstacle: last.Obstacle}}).inTurn(ctx)
}

// reads reports whether this process was given a stored source of runs.
func (r *Runner) reads(project Project, stored sourcedb.Source) bool {
	return slices.ContainsFunc(project.Sources, func(s Source) bool { return r.Store.StoredName(project.ID, s.Location) == stored.Location })
}

// unfinishedSource says so if a source of runs is read only in part. A test that has been mended can then still look broken.
func (r *Runner) unfinishedSource(ctx context.Context, project Project) (obstacle string, err error) {
	sources, err := sourcedb.Sources(ctx, r.Store, project.ID)
	for _, stored := range sources {
		if r.reads(project, stored) && stored.Unfinished {
			obstacle = "A source of runs has been read only in part."
			r.Observer.Note(stored.Location, "The bot files nothing until the recent runs of this source have been read.")
		}
	}
	return obstacle, err
}

// botPass is one pass of the bot over a project. It is a bot.Desk.
type botPass struct {
	*Runner
	// client is nil for a pass that only reads what is stored.
	client   *github.Client
	project  store.Project
	settings BotSettings
	// readsHistory is set while the repository, which is no source, has had only its threads read.
	readsHistory, triaged bool

	// repo has no ID if it was never mirrored, and no name either if there is none.
	repo  issuedb.Repo
	facts bot.Facts
	// regroupings is the project's count of them when the causes were read.
	regroupings int64
	// blamed has each pull request's failures, which no write changes.
	blamed map[int]bot.Pull
	// The token's account is asked for once at most, and only when a marker has to be judged.
	askedSelf bool
	selfFault error
	// sent are the keys of this pass's writes.
	sent []string
	// answered is the entry of its last write.
	answered bot.Entry
	// askedFilings is how many issues triagers had filed when the tracker was last read.
	askedFilings int
	result       BotResult
}

func (p *botPass) inTurn(ctx context.Context) error {
	if p.settings.Mode == bot.ModeOff {
		return nil
	}
	return p.Store.WithLock(ctx, p.lock(), func() error { return p.run(ctx) })
}

func (p *botPass) lock() string { return fmt.Sprintf("bot %d", p.project.ID) }

func (p *botPass) run(ctx context.Context) (err error) {
	if p.repo, err = p.storedRepo(ctx); err != nil {
		return err
	}
	// Whatever goes wrong with GitHub, the drafts are stored, and say why they are held.
	var fault error
	live := p.settings.Mode == bot.ModeLive && p.facts.Obstacle == ""
	if p.client != nil && p.repo.GitHub.Name != "" && (live || p.settings.Repo != "") {
		fault = p.Mirror(ctx)
	}
	if err := p.readCauses(ctx); err != nil {
		return err
	}
	if live && fault == nil {
		fault = p.write(ctx)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	decision, err := p.plan(ctx, bot.Plan)
	if err == nil {
		p.result.Repo, p.result.Drafts, p.result.Upkeep, p.result.Covered = p.repo.GitHub.Name, decision.Drafts, decision.Upkeep, decision.Covered
		err = botdb.ReplaceDrafts(ctx, p.Store, p.project.ID, slices.Concat(decision.Drafts, decision.Upkeep), p.Now())
	}
	return cmp.Or(fault, p.selfFault, err)
}

func (p *botPass) write(ctx context.Context) error {
	switch {
	case p.repo.GitHub.Name == "":
		return errors.New("the bot has no repository to file in: give --bot-repo OWNER/REPO")
	case p.client == nil || !p.client.HasToken():
		p.facts.Obstacle = "There is no token to file it with: set GITHUB_TOKEN."
		return errors.New("the bot cannot file without a token: set GITHUB_TOKEN")
	}
	if err := p.settleRequests(ctx); err != nil {
		return err
	}
	// Several projects may file in one repository.
	err := p.Store.WithLock(ctx, fmt.Sprintf("bot writes %d", p.repo.GitHub.ID), func() error { return bot.Apply(ctx, p) })
	if err != nil && !errors.As(err, new(rejection)) {
		p.facts.Obstacle = "Writing stopped at an error, and resumes on the next pass."
	}
	return err
}

func (p *botPass) storedRepo(ctx context.Context) (issuedb.Repo, error) {
	if p.settings.Repo == "" {
		// The one repository that could be mirrored so far need not be the only one.
		sources, err := sourcedb.Sources(ctx, p.Store, p.project.ID)
		sources = slices.DeleteFunc(sources, func(s sourcedb.Source) bool { return !strings.HasPrefix(s.Location, "github:") })
		if err != nil || len(sources) > 1 {
			return issuedb.Repo{}, err
		}
	}
	repos, err := issuedb.Repos(ctx, p.Store, p.project.ID)
	repos = slices.DeleteFunc(repos, func(r issuedb.Repo) bool {
		return r.GitHub.ID == 0 || (p.settings.Repo != "" && !strings.EqualFold(r.GitHub.Name, p.settings.Repo))
	})
	if err != nil || len(repos) != 1 {
		return issuedb.Repo{GitHub: ci.Repo{Name: p.settings.Repo}}, err
	}
	return repos[0], nil
}
