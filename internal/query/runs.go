package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/quarantine"
)

// BlamedFailure is a failure with its blame.
type BlamedFailure struct {
	historydb.Failure
	Accusation verdict.Accusation
	Cover      quarantine.Cover
}

func (f BlamedFailure) gated() verdict.GatedFailure {
	return verdict.GatedFailure{Retried: f.Retried, Quarantined: f.Cover.Now != nil, Blame: f.Accusation.Blame}
}

// Stands reports whether it keeps its run from passing.
func (f BlamedFailure) Stands() bool { return f.gated().Stands() }

// RunVerdict is a run's verdict, with the failures that it rests on.
type RunVerdict struct {
	verdict.Gate
	Failures []BlamedFailure
	// savedBy are the quarantines without which it would not have passed when it ran.
	savedBy []quarantineKey
}

// The order in which an author wants to see failures and runs.
const (
	isNew = iota
	isUnexcused
	isObstacle
	isExcused
	isRetried
)

func (f BlamedFailure) urgency() int {
	switch {
	case f.Retried:
		return isRetried
	case !f.Stands():
		return isExcused
	case f.Accusation.Blame == ci.BlameNew:
		return isNew
	}
	return isUnexcused
}

func (v RunVerdict) urgency() int {
	urgency := isExcused
	if !v.Passes {
		urgency = isObstacle
	}
	for _, f := range v.Failures {
		urgency = min(urgency, f.urgency())
	}
	return urgency
}

// UnexcusedFirst has its failures with the new ones first, then the others that stand, the excused and the retried.
func (v RunVerdict) UnexcusedFirst() []BlamedFailure {
	return slices.SortedStableFunc(slices.Values(v.Failures), func(a, b BlamedFailure) int { return a.urgency() - b.urgency() })
}

type verdictKey int64

// RunVerdict loads what verdict.Decide needs of a stored run. It is the only way to a stored run's verdict.
func (q *Reader) RunVerdict(ctx context.Context, projectID int32, run historydb.Run) (RunVerdict, error) {
	// A pull request's page asks for its blockers, and then again for each run.
	return cache.Pinned(ctx, verdictKey(run.ID), func() (RunVerdict, error) { return q.verdictAt(ctx, projectID, run, historydb.Moment{}) })
}

// verdictAt is RunVerdict with only what was known at a moment.
func (q *Reader) verdictAt(ctx context.Context, projectID int32, run historydb.Run, moment historydb.Moment) (v RunVerdict, err error) {
	facts, gaps, err := historydb.RunFacts(ctx, q.Store, run)
	if gaps.Moment = moment; err == nil {
		facts.Gaps, err = q.Gaps(ctx, projectID, gaps)
	}
	if err != nil {
		return v, err
	}
	failures, err := historydb.RunFailures(ctx, q.Store, run.ID, 0, 0, verdict.MaxCheckedFailures+1)
	if err == nil {
		v.Failures, err = q.BlameFailures(ctx, projectID, failures, moment)
	}
	if err != nil {
		return v, err
	}
	facts.TooMany = len(v.Failures) > verdict.MaxCheckedFailures
	facts.MainlineOutage = !run.Presubmit && slices.ContainsFunc(v.Failures, func(f BlamedFailure) bool { return f.Finding == ci.InOutage })
	v.Gate = verdict.Decide(facts, lists.Map(v.Failures, BlamedFailure.gated))
	v.savedBy = savedBy(facts, v.Failures)
	return v, nil
}

// savedBy decides the run with the quarantines that held when it ran. If it passes so, it lists those that it needs.
func savedBy(facts verdict.RunFacts, failures []BlamedFailure) (needed []quarantineKey) {
	gated := make([]verdict.GatedFailure, len(failures))
	for i, f := range failures {
		if gated[i] = (verdict.GatedFailure{Retried: f.Retried, Blame: f.Accusation.Blame}); gated[i].Stands() && f.Cover.Then != nil {
			gated[i].Quarantined, needed = true, lists.AppendNew(needed, keyOf(*f.Cover.Then))
		}
	}
	if len(needed) == 0 || !verdict.Decide(facts, gated).Passes {
		return nil
	}
	return needed
}

// BlamedFailures is historydb.RunFailures with each one's blame. Known may be the failures of the run's verdict, which spares blaming them again.
func (q *Reader) BlamedFailures(ctx context.Context, projectID int32, known []BlamedFailure, runID int64, testID int32, afterID int64, limit int) ([]BlamedFailure, error) {
	failures, err := historydb.RunFailures(ctx, q.Store, runID, testID, afterID, limit)
	if err != nil {
		return nil, err
	}
	wanted := lists.ByKey(failures, func(f historydb.Failure) int64 { return f.ID })
	if known = slices.DeleteFunc(slices.Clone(known), func(f BlamedFailure) bool { return wanted[f.ID].ID == 0 }); len(known) == len(failures) {
		return known, nil
	}
	return q.BlameFailures(ctx, projectID, failures, historydb.Moment{})
}

// BlameFailures gives some failures of one stored run their blame and cover, as of a moment.
func (q *Reader) BlameFailures(ctx context.Context, projectID int32, failures []historydb.Failure, moment historydb.Moment) ([]BlamedFailure, error) {
	if err := q.rewindFailures(ctx, projectID, failures, moment); err != nil || len(failures) == 0 {
		return nil, err
	}
	suspects := suspectsOf(failures)
	accusations, err := q.blameStored(ctx, projectID, failures[0].Run, suspects, moment)
	if err != nil {
		return nil, err
	}
	run := checkedRunOf(failures[0].Run)
	run.moment = moment
	covers, err := q.cover(ctx, projectID, run, suspects)
	blamed := make([]BlamedFailure, len(covers))
	for i, cover := range covers {
		blamed[i] = BlamedFailure{failures[i], cover.Explain(accusations[i]), cover}
	}
	return blamed, err
}

// DetailedFailure is a blamed failure with its test's attempts in the run, and the issues that cover its cluster.
type DetailedFailure struct {
	BlamedFailure
	Tries  []historydb.Try
	Issues []issuedb.Issue
}

// DetailFailures adds attempts and issues to failures of one run.
func (q *Reader) DetailFailures(ctx context.Context, projectID int32, failures []BlamedFailure, maxTries int) ([]DetailedFailure, error) {
	if len(failures) == 0 {
		return nil, nil
	}
	tries, triesErr := historydb.Tries(ctx, q.Store, failures[0].RunID, lists.Map(failures, func(f BlamedFailure) int32 { return f.TestID }))
	issues, err := issuedb.ClusterIssues(ctx, q.Store, projectID, lists.Map(failures, func(f BlamedFailure) int64 { return f.ClusterID }))
	return lists.Map(failures, func(f BlamedFailure) DetailedFailure {
		return DetailedFailure{f, tries[f.TestID][:min(len(tries[f.TestID]), maxTries)], issues[f.ClusterID]}
	}), cmp.Or(triesErr, err)
}

// RunDetail is a run with its files, the job's other runs of the same code, and the tests whose failures only repeat another's.
type RunDetail struct {
	historydb.Run
	Files    []historydb.ReportFile
	SameCode []historydb.Run
	Folded   []string
}

// RunDetail returns ErrNotFound for a run that is not the project's.
func (q *Reader) RunDetail(ctx context.Context, projectID int32, id int64) (d RunDetail, err error) {
	if d.Run, err = historydb.GetRun(ctx, q.Store, projectID, id); err != nil {
		return d, err
	}
	var errs [3]error
	d.Files, errs[0] = historydb.ReportFiles(ctx, q.Store, id)
	d.SameCode, errs[1] = historydb.SameCode(ctx, q.Store, id)
	d.Folded, errs[2] = historydb.FoldedTests(ctx, q.Store, id)
	return d, cmp.Or(errs[:]...)
}
