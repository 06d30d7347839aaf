package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/store/historydb"
)

// rangeBudget is how many commits of one range are asked about, and after how many requests a pass
// begins no further range. GitHub allows a token 5,000 requests an hour, and 60 without one.
func rangeBudget(hasToken bool) (commits, requests int) {
	if hasToken {
		return 50, 100
	}
	return 5, 1
}

// ReadRanges stores the pull requests merged in the commit ranges of present breakages. They only
// add to a verdict, so a fault of GitHub's is noted and left to the next pass.
func (r *Runner) ReadRanges(ctx context.Context, project Project) error {
	if len(project.Repos) == 0 {
		return nil
	}
	ranges, err := historydb.UnreadRanges(ctx, r.Store, project.ID, project.Repos, r.Now())
	if err != nil || len(ranges) == 0 {
		return err
	}
	commits, left := rangeBudget(r.GitHub.HasToken())
	for i := 0; i < len(ranges) && left > 0; i++ {
		merges, requests, err := r.GitHub.Merges(ctx, ranges[i].Repo, ranges[i].Base, ranges[i].Head, commits)
		var problem string
		if left -= requests; errors.Is(err, github.ErrNoRange) {
			problem = err.Error() + "."
		} else if err != nil {
			r.noteUnreadRange(ctx, ranges[i], err)
			return ctx.Err()
		}
		if err := historydb.SaveRange(ctx, r.Store, project.ID, ranges[i], merges, problem, r.Now()); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) noteUnreadRange(ctx context.Context, unread historydb.CommitRange, fault error) {
	if ctx.Err() == nil {
		r.Observer.Note("github:"+unread.Repo, fmt.Sprintf("The pull requests merged in %.8s...%.8s are left for the next pass: %v.", unread.Base, unread.Head, fault))
	}
}
