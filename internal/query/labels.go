package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage/suggest"
)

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
		own, err := issuedb.LabelledIssues(ctx, q.Store, []int32{repoID}, maxExamples)
		if err != nil {
			return old, err
		}
		var others []int32
		for _, repo := range repos {
			if repo.ID != repoID && len(own) > 0 {
				others = append(others, repo.ID)
			}
		}
		pooled, err := issuedb.LabelledIssues(ctx, q.Store, others, maxExamples-len(own))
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
