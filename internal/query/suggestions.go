package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage/similar"
	"github.com/flakeline/flakeline/internal/triage/suggest"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// repoCaches hold what is learnt from a repository's issues.
type repoCaches struct {
	texts  cache.Value[issuedb.RepoVersion, textIndex]
	labels cache.Value[string, labelModel]
}

func (q *Reader) repoCaches(projectID, repoID int32) *repoCaches {
	return entryOf(q, &q.cachesOf(projectID).repos, repoID)
}

type textIndex struct {
	*similar.Index
	repoID int32
}

func (q *Reader) textLoader(project store.Project, repo string) cache.Loader[issuedb.RepoVersion, textIndex] {
	return cache.Loader[issuedb.RepoVersion, textIndex]{Throttle: q.throttle,
		Version: func(ctx context.Context) (issuedb.RepoVersion, error) {
			repos, at, err := q.findRepo(ctx, project, repo)
			if err != nil {
				return issuedb.RepoVersion{}, err
			}
			return repos[at], nil
		},
		Update: func(ctx context.Context, old textIndex, was, now issuedb.RepoVersion) (textIndex, error) {
			if was.ID == now.ID && was.Removals == now.Removals {
				if changed, err := issuedb.IssueTexts(ctx, q.Store, now.ID, was.Revision); err != nil || old.Update(changed) {
					return old, err
				}
			}
			issues, err := issuedb.IssueTexts(ctx, q.Store, now.ID, 0)
			return textIndex{similar.Build(issues), now.ID}, err
		},
	}
}

// findRepo returns the project's repositories, and where the named one is among them, or ErrNotFound.
func (q *Reader) findRepo(ctx context.Context, project store.Project, name string) (repos []issuedb.RepoVersion, at int, err error) {
	repos, err = issuedb.RepoVersions(ctx, q.Store, project.ID)
	at = slices.IndexFunc(repos, func(repo issuedb.RepoVersion) bool {
		return strings.EqualFold(repo.Name, name) || name == "" && len(repos) == 1
	})
	if err == nil && at < 0 {
		err = store.ErrNotFound
	}
	return repos, at, err
}

// Duplicates ranks the earlier issues of its repository that an issue may duplicate, likeliest
// first, without those that were dismissed. Its error can be cache.ErrNotReady.
func (q *Reader) Duplicates(ctx context.Context, project store.Project, issue issuedb.Issue, limit int) ([]issuedb.Duplicate, error) {
	index, err := q.recentTexts(ctx, project, issue.Repo)
	if err != nil {
		return nil, err
	}
	all, dismissedErr := issuedb.DismissalsOf(ctx, q.Store, issue)
	dismissed := all[issue.Cursor]
	ranked, err := q.duplicatesIn(ctx, index, []issuedb.Issue{issue}, limit+len(dismissed), 0)
	found := slices.DeleteFunc(ranked[0], func(d issuedb.Duplicate) bool { return dismissed.HasOriginal(d.Number) })
	return found[:min(len(found), limit)], cmp.Or(err, dismissedErr)
}

func (q *Reader) recentTexts(ctx context.Context, project store.Project, repo string) (textIndex, error) {
	repos, at, err := q.findRepo(ctx, project, repo)
	if err != nil {
		return textIndex{}, err
	}
	return q.repoCaches(project.ID, repos[at].ID).texts.Recent(ctx, q.textLoader(project, repo))
}

// duplicatesIn has at most limit duplicates for each of some issues.
func (q *Reader) duplicatesIn(ctx context.Context, index textIndex, issues []issuedb.Issue, limit int, minScore float64) ([][]issuedb.Duplicate, error) {
	duplicates, matches := make([][]issuedb.Duplicate, len(issues)), make([][]similar.Match, len(issues))
	shared, err := issuedb.SharedFacts(ctx, q.Store, issues)
	if err != nil {
		return duplicates, err
	}
	var numbers []int
	for i, issue := range issues {
		matches[i] = index.Find(textOf(issue), shared[issue.Cursor], limit, minScore)
		for _, match := range matches[i] {
			numbers = append(numbers, match.Number)
		}
	}
	earlier, err := issuedb.IssuesByNumber(ctx, q.Store, index.repoID, numbers)
	for i, issue := range issues {
		for _, match := range matches[i] {
			if other, exists := earlier[match.Number]; exists {
				duplicates[i] = append(duplicates[i], issuedb.Duplicate{Issue: other, Score: match.Score, Reasons: index.Reasons(textOf(issue), textOf(other), match)})
			}
		}
	}
	return duplicates, err
}

func textOf(issue issuedb.Issue) similar.Issue {
	return similar.Issue{Number: issue.Number, Author: issue.Author.Login, Title: issue.Title, Body: issue.Body, Created: issue.Created, Closed: issue.Closed}
}

// LikeliestDuplicates has a likely duplicate for each of some issues of one repository, or zero. It waits for the index however long that takes.
func (q *Reader) LikeliestDuplicates(ctx context.Context, project store.Project, issues []issuedb.Uncompared) ([]issuedb.Duplicate, error) {
	repos, at, err := q.findRepo(ctx, project, issues[0].Repo)
	if err != nil {
		return nil, err
	}
	index, err := q.repoCaches(project.ID, repos[at].ID).texts.Current(ctx, q.textLoader(project, issues[0].Repo))
	if err != nil {
		return nil, err
	}
	found, err := q.duplicatesIn(ctx, index, lists.Map(issues, func(u issuedb.Uncompared) issuedb.Issue { return u.Issue }), 1, similar.Likely)
	likely := make([]issuedb.Duplicate, len(issues))
	for i := range issues {
		copy(likely[i:i+1], found[i])
	}
	return likely, err
}

// A model learns from this many issues at most: the repository's newest, and then those of the project's others.
const maxExamples = 6000

// labelModel is a model with the hash of what it learnt from.
type labelModel struct {
	*suggest.Model
	examples uint64
}

// LabelModel returns what suggests a repository's labels. The name may be empty in a project with
// one repository. Its error can be ErrNotFound or cache.ErrNotReady.
func (q *Reader) LabelModel(ctx context.Context, project store.Project, repo string) (*suggest.Model, error) {
	repos, at, err := q.findRepo(ctx, project, repo)
	if err != nil {
		return nil, err
	}
	model, err := q.repoCaches(project.ID, repos[at].ID).labels.Recent(ctx, q.labelLoader(project.ID, repos, repos[at].ID))
	return model.Model, err
}

func (q *Reader) labelLoader(projectID int32, repos []issuedb.RepoVersion, repoID int32) cache.Loader[string, labelModel] {
	version := func(ctx context.Context) (string, error) {
		read, err := issuedb.ThreadsRead(ctx, q.Store, projectID)
		return fmt.Sprint(repos, read), err
	}
	return cache.Loader[string, labelModel]{Throttle: q.throttle, Version: version, Update: func(ctx context.Context, old labelModel, _, _ string) (labelModel, error) {
		own, err := issuedb.LabelExamples(ctx, q.Store, []int32{repoID}, maxExamples)
		if err != nil {
			return old, err
		}
		var others []int32
		for _, repo := range repos {
			if repo.ID != repoID && len(own) > 0 {
				others = append(others, repo.ID)
			}
		}
		pooled, err := issuedb.LabelExamples(ctx, q.Store, others, maxExamples-len(own))
		if err != nil {
			return old, err
		}
		// Most changes are comments, which leave nothing new to learn.
		hash := xxh3.New()
		for _, example := range slices.Concat(own, pooled) {
			fmt.Fprintln(hash, example)
		}
		if old.Model != nil && old.examples == hash.Sum64() {
			return old, nil
		}
		return labelModel{suggest.Train(own, pooled), hash.Sum64()}, nil
	}}
}
