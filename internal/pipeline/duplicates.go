package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/triage/similar"
)

// A pass compares this many of a repository's issues, the newest first. The next pass goes on.
const mostCompared = 2000

// textIndex is a repository's issues as of a version.
type textIndex struct {
	*similar.Index
	of store.RepoVersion
}

func (r *Runner) textIndexRecipe(repo store.RepoVersion) recipe[textIndex] {
	return recipe[textIndex]{repo, func(ctx context.Context, old textIndex) (textIndex, error) {
		if old.Index != nil && old.of.Removals == repo.Removals {
			if changed, err := r.Store.IssueTexts(ctx, repo.ID, old.of.Revision); err != nil || old.Update(changed) {
				return textIndex{old.Index, repo}, err
			}
		}
		issues, err := r.Store.IssueTexts(ctx, repo.ID, 0)
		if err != nil {
			return old, err
		}
		return textIndex{similar.Build(issues), repo}, nil
	}}
}

// findRepo returns the project's repositories, and where the named one is among them, or store.ErrNotFound.
func (r *Runner) findRepo(ctx context.Context, project store.Project, name string) (repos []store.RepoVersion, at int, err error) {
	repos, err = r.Store.RepoVersions(ctx, project.ID)
	at = slices.IndexFunc(repos, func(repo store.RepoVersion) bool {
		return strings.EqualFold(repo.Name, name) || name == "" && len(repos) == 1
	})
	if err == nil && at < 0 {
		err = store.ErrNotFound
	}
	return repos, at, err
}

// Duplicates ranks the earlier issues of its repository that an issue may duplicate, likeliest
// first. Its error can be ErrNotReady.
func (r *Runner) Duplicates(ctx context.Context, project store.Project, issue store.Issue, limit int) ([]store.Duplicate, error) {
	repos, at, err := r.findRepo(ctx, project, issue.Repo)
	if err != nil {
		return nil, err
	}
	index, err := keptIn[textIndex](r.Store, repos[at].ID).recent(ctx, r.textIndexRecipe(repos[at]))
	if err != nil {
		return nil, err
	}
	return r.duplicatesIn(ctx, index, issue, limit, 0)
}

func (r *Runner) duplicatesIn(ctx context.Context, index textIndex, issue store.Issue, limit int, leastScore float64) ([]store.Duplicate, error) {
	shared, err := r.Store.SharedFacts(ctx, issue)
	if err != nil {
		return nil, err
	}
	matches := slices.DeleteFunc(index.Find(textOf(issue), shared, limit), func(m similar.Match) bool { return m.Score < leastScore })
	if len(matches) == 0 {
		return nil, nil
	}
	numbers := make([]int, len(matches))
	for i, match := range matches {
		numbers[i] = match.Number
	}
	earlier, err := r.Store.IssuesByNumber(ctx, index.of.ID, numbers)
	var duplicates []store.Duplicate
	for _, match := range matches {
		if other, exists := earlier[match.Number]; exists {
			duplicates = append(duplicates, store.Duplicate{Issue: other, Score: match.Score, Reasons: index.Reasons(textOf(issue), textOf(other), match)})
		}
	}
	return duplicates, err
}

func textOf(issue store.Issue) similar.Issue {
	return similar.Issue{Number: issue.Number, Title: issue.Title, Body: issue.Body, Created: issue.Created, Closed: issue.Closed}
}

// markDuplicates stores the likely duplicate of each issue that is not closed, and returns how many it compared.
func (r *Runner) markDuplicates(ctx context.Context, project store.Project) (compared int, err error) {
	repos, err := r.Store.Repos(ctx, project.ID)
	for i := 0; i < len(repos) && err == nil; i++ {
		var issues []store.Uncompared
		if issues, err = r.Store.UncomparedIssues(ctx, repos[i].ID, mostCompared); len(issues) > 0 {
			compared += len(issues)
			err = r.compare(ctx, project, issues)
		}
	}
	return compared, err
}

// compare takes issues of one repository.
func (r *Runner) compare(ctx context.Context, project store.Project, issues []store.Uncompared) error {
	repos, at, err := r.findRepo(ctx, project, issues[0].Repo)
	if err != nil {
		return err
	}
	index, err := keptIn[textIndex](r.Store, repos[at].ID).current(ctx, r.textIndexRecipe(repos[at]))
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(issues, 100) {
		likely := make([]store.Duplicate, len(batch))
		for i, issue := range batch {
			found, err := r.duplicatesIn(ctx, index, issue.Issue, 1, similar.Likely)
			if err != nil {
				return err
			}
			copy(likely[i:i+1], found)
		}
		if err := r.Store.SaveLikelyDuplicates(ctx, batch, likely); err != nil {
			return err
		}
	}
	return nil
}
