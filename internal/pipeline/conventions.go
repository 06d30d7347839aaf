package pipeline

import (
	"context"
	"fmt"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/store/auditdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/quarantinedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/text/words"
)

// Adopt stores what a config file says of a project's jobs, tests, owners, quarantines and routes, if it has one, and
// brings the stored runs into line. Doing so again changes nothing.
func (r *Runner) Adopt(ctx context.Context, project Project) error {
	if err := r.adoptRoutes(ctx, project, project.Conventions != nil); err != nil {
		return fmt.Errorf("cannot store the routes: %w", err)
	}
	c := project.Conventions
	if c == nil {
		return nil
	}
	if err := rundb.SetRenamedRepos(ctx, r.Store, project.ID, c.RenamedRepos); err != nil {
		return fmt.Errorf("cannot apply the renamed repositories: %w", err)
	}
	if err := rundb.SetJobRules(ctx, r.Store, project.ID, c.JobRules); err != nil {
		return fmt.Errorf("cannot apply the job rules: %w", err)
	}
	if err := rundb.SetMainlinePatterns(ctx, r.Store, project.ID, c.Mainlines); err != nil {
		return fmt.Errorf("cannot apply the mainlines: %w", err)
	}
	aliased, err := rundb.SetTestAliases(ctx, r.Store, project.ID, c.TestAliases)
	if err != nil {
		return fmt.Errorf("cannot apply the test aliases: %w", err)
	}
	if joined := aliased.StillJoined; len(joined) > 0 {
		r.Observer.Note("config file", fmt.Sprintf("Removing a test alias of project %s does not part what it joined: %s, such as %q, will go on sharing a history with the new name. To part them, read the runs into a new project.",
			project.Name, words.Count(len(joined), "old name"), joined[0]))
	}
	if apart := aliased.LeftApart; len(apart) > 0 {
		r.Observer.Note("config file", fmt.Sprintf("The test aliases of project %s leave %s apart, such as %q: the old name and the new one were in one run together.",
			project.Name, words.Count(len(apart), "test"), apart[0]))
	}
	if err := rundb.SetSignal(ctx, r.Store, project.ID, c.Signal, c.Listings); err != nil {
		return err
	}
	if err := issuedb.SetTriage(ctx, r.Store, project.ID, c.Triage); err != nil {
		return err
	}
	if err := quarantinedb.SetPolicy(ctx, r.Store, project.ID, c.Quarantine); err != nil {
		return err
	}
	if err := r.Store.SetOwners(ctx, project.ID, c.Owners); err != nil {
		return err
	}
	return auditdb.NoteConfig(auth.As(ctx, auth.ConfigFile), r.Store, project.ID, c.Checksums)
}
