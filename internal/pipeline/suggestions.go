package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/triage/suggest"
)

// A model learns from this many issues at most: the repository's newest, and then those of the project's others.
const mostExamples = 6000

// labelModel is a model with the hash of what it learnt from.
type labelModel struct {
	*suggest.Model
	examples uint64
}

// LabelModel returns what suggests a repository's labels. The name may be empty in a project with
// one repository. Its error can be store.ErrNotFound or ErrNotReady.
func (r *Runner) LabelModel(ctx context.Context, project store.Project, repo string) (*suggest.Model, error) {
	repos, at, err := r.findRepo(ctx, project, repo)
	if err != nil {
		return nil, err
	}
	read, err := r.Store.ThreadsRead(ctx, project.ID)
	if err != nil {
		return nil, err
	}
	model, err := keptIn[labelModel](r.Store, repos[at].ID).recent(ctx, r.labelModelRecipe(repos, repos[at].ID, read))
	return model.Model, err
}

func (r *Runner) labelModelRecipe(repos []store.RepoVersion, repoID int32, threadsRead bool) recipe[labelModel] {
	return recipe[labelModel]{fmt.Sprint(repos, threadsRead), func(ctx context.Context, old labelModel) (labelModel, error) {
		own, err := r.Store.LabelledIssues(ctx, []int32{repoID}, mostExamples)
		if err != nil {
			return old, err
		}
		var others []int32
		for _, repo := range repos {
			if repo.ID != repoID && len(own) > 0 {
				others = append(others, repo.ID)
			}
		}
		pooled, err := r.Store.LabelledIssues(ctx, others, mostExamples-len(own))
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

// WarmUp begins to read large repositories' issues into memory, so that the first request need not wait for that.
func (r *Runner) WarmUp(ctx context.Context, project store.Project) error {
	const worthWarming = 2000
	repos, err := r.Store.RepoVersions(ctx, project.ID)
	for _, repo := range repos {
		count, err := r.Store.CountRepoIssues(ctx, repo.ID)
		if err != nil {
			return err
		}
		if count >= worthWarming {
			keptIn[textIndex](r.Store, repo.ID).warm(ctx, r.textIndexRecipe(repo))
			keptIn[labelModel](r.Store, repo.ID).warm(ctx, r.labelModelRecipe(repos, repo.ID, true))
		}
	}
	return errors.Join(err, r.Store.Warm(ctx, project.ID), r.placerOf(project).warm(ctx))
}
