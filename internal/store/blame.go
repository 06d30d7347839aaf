package store

import (
	"context"
	"errors"
	"slices"

	"github.com/flakeline/flakeline/internal/api/wire"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// Suspect is a failure to be blamed. Its Symptom is read from Text.
type Suspect struct {
	verdict.Occurrence
	// Key is its test's.
	Key, Text string
	// ClusterID is 0 for none.
	ClusterID int64
}

// BlameFailures blames some of a stored run's failures. Blame is never stored, so it always reflects what is known now.
func (s *Store) BlameFailures(ctx context.Context, projectID int32, failures []Failure) ([]verdict.Accusation, error) {
	if len(failures) == 0 {
		return nil, nil
	}
	run := failures[0].Run
	inquiry, err := s.newInquiry(ctx, projectID)
	if err != nil {
		return nil, err
	}
	if err := inquiry.ofStoredRun(ctx, run.ID); err != nil {
		return nil, err
	}
	suspects := suspectsOf(failures)
	accusations, err := inquiry.blame(ctx, suspects)
	if err != nil || !slices.ContainsFunc(accusations, func(a verdict.Accusation) bool { return a.Weak }) {
		return accusations, err
	}
	// Whether a weak excuse holds depends on the rest of the run.
	whole := accusations
	if len(failures) < run.Failed {
		all, err := s.Failures(ctx, ScopeOf(projectID, run), FailureFilter{RunID: run.ID, Limit: wire.MostCheckedFailures + 1})
		if len(all) > len(failures) {
			suspects = suspectsOf(all)
			whole, err = inquiry.blame(ctx, suspects)
		}
		if err != nil {
			return nil, err
		}
	}
	return amid(accusations, countUnexplained(suspects, whole)), nil
}

// BlameChange blames all the failures of a change's run that need not be stored. If it is, it is no evidence for itself.
func (s *Store) BlameChange(ctx context.Context, projectID int32, run ci.Run, change ci.Change, outage bool, suspects []Suspect) ([]verdict.Accusation, error) {
	inquiry, err := s.newInquiry(ctx, projectID)
	if err != nil {
		return nil, err
	}
	job, base := inquiry.rules.Apply(run.Job, run.Branch)
	// The job may go by another of its names.
	err = s.pool.QueryRow(ctx, `SELECT coalesce((SELECT j.name FROM job_names n JOIN jobs j ON j.id = n.job_id WHERE n.project_id = $1 AND n.name = $2), $2)`,
		projectID, storable(job)).Scan(&job)
	if err != nil {
		return nil, err
	}
	itself, err := s.FindRun(ctx, projectID, run.Job, run.Build)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	place, _ := inquiry.view.Mainlines.Place(mainline.Origin{Repo: run.Repo, Branch: base, Kind: ci.Presubmit})
	inquiry.view.Subject = verdict.Subject{Job: job, Repo: run.Repo, Place: place, Change: change}
	inquiry.view.NamesBase = base != "" && (len(change.Pulls) > 0 || change.Branch != "" && change.Branch != base)
	// A pushed branch is stored with its own commit, as it has no base.
	if len(change.Pulls) == 0 && len(change.Heads) == 1 && run.Commit == "" {
		run.Commit = change.Heads[0]
	}
	inquiry.run = &verdict.Trial{Side: verdict.OwnChange, Change: change, Outage: outage,
		Link: ci.BuildLink{RunID: itself, Job: job, Build: run.Build, Commit: run.Commit, Started: run.Started}}
	accusations, err := inquiry.blame(ctx, suspects)
	if err != nil {
		return nil, err
	}
	return amid(accusations, countUnexplained(suspects, accusations)), nil
}

func suspectsOf(failures []Failure) []Suspect {
	suspects := make([]Suspect, len(failures))
	for i, f := range failures {
		suspects[i] = Suspect{verdict.Occurrence{Test: f.TestID, JobLevel: f.JobLevel, Finding: f.Finding, Namesake: f.Flaked && !f.Retried,
			Group: f.Group, Signature: f.Signature}, ci.TestFamily(f.Suite, f.Name), f.Text, f.ClusterID}
	}
	return suspects
}

func countUnexplained(suspects []Suspect, accusations []verdict.Accusation) int {
	tests := map[string]bool{}
	for i, suspect := range suspects {
		if accusations[i].IsUnexplained(suspect.Occurrence) {
			tests[suspect.Key] = true
		}
	}
	return len(tests)
}

func amid(accusations []verdict.Accusation, unexplainedTests int) []verdict.Accusation {
	for i := range accusations {
		accusations[i] = accusations[i].Amid(unexplainedTests)
	}
	return accusations
}

// blame gives each suspect's blame on its own, before Amid.
func (q *inquiry) blame(ctx context.Context, suspects []Suspect) ([]verdict.Accusation, error) {
	accusations := make([]verdict.Accusation, len(suspects))
	for i := range suspects {
		if accusations[i] = verdict.Evident(q.run, suspects[i].Occurrence); accusations[i].Blame == "" {
			suspects[i].Symptom = cluster.SymptomOf(suspects[i].Key, suspects[i].Text)
		}
	}
	for _, weigh := range []func(context.Context, []Suspect) ([]verdict.Accusation, error){q.blameOutage, q.excuseByOwnTest, q.blameEach} {
		var doubtful []Suspect
		var places []int
		for i := range suspects {
			if accusations[i].Blame == "" {
				doubtful, places = append(doubtful, suspects[i]), append(places, i)
			}
		}
		if len(doubtful) == 0 {
			break
		}
		weighed, err := weigh(ctx, doubtful)
		if err != nil {
			return nil, err
		}
		for i, accusation := range weighed {
			accusations[places[i]] = accusation
		}
	}
	return accusations, nil
}

// excuseByOwnTest answers where a test's own failures excuse it. They mostly do, which spares reading those of its cluster.
func (q *inquiry) excuseByOwnTest(ctx context.Context, suspects []Suspect) ([]verdict.Accusation, error) {
	alone := slices.Clone(suspects)
	for i := range alone {
		// A build's own failures are those of any job, which only its cluster lists.
		if !alone[i].JobLevel {
			alone[i].ClusterID = 0
		}
	}
	accusations, err := q.blameEach(ctx, alone)
	for i := range accusations {
		if !accusations[i].Blame.Excused() {
			accusations[i] = verdict.Accusation{}
		}
	}
	return accusations, err
}

func (q *inquiry) blameEach(ctx context.Context, suspects []Suspect) ([]verdict.Accusation, error) {
	evidence, err := q.gather(ctx, suspects)
	if err != nil {
		return nil, err
	}
	accusations := make([]verdict.Accusation, len(suspects))
	for i, suspect := range suspects {
		accusations[i] = verdict.Blame(q.run, evidence.on(suspect))
	}
	return accusations, nil
}

// blameOutage spares the many tests of an outage a look at each one's past. It asks once for each cause that many of
// them share, as if of a new test, and answers only where that shows an outage elsewhere.
func (q *inquiry) blameOutage(ctx context.Context, suspects []Suspect) ([]verdict.Accusation, error) {
	const many = 20
	type cause struct {
		cluster int64
		symptom uint64
	}
	sharers := map[cause][]int{}
	for i, suspect := range suspects {
		if key := (cause{suspect.ClusterID, suspect.Symptom.Hash}); q.run.Outage && suspect.Finding.InOutage() {
			sharers[key] = append(sharers[key], i)
		}
	}
	var causes []Suspect
	for _, places := range sharers {
		if first := suspects[places[0]]; len(places) >= many {
			first.Test = 0
			causes = append(causes, first)
		}
	}
	if len(causes) == 0 {
		return nil, nil
	}
	evidence, err := q.gather(ctx, causes)
	if err != nil {
		return nil, err
	}
	accusations := make([]verdict.Accusation, len(suspects))
	for _, shared := range causes {
		suspect := evidence.on(shared)
		// The change's own runs would read as passes of the same code, which only each test's past can show.
		suspect.Trials = slices.DeleteFunc(slices.Clone(suspect.Recent), func(t *verdict.Trial) bool { return t.Side == verdict.OwnChange })
		if accusation := verdict.Blame(q.run, suspect); accusation.Blame == ci.BlameInfrastructure && !accusation.Weak {
			for _, i := range sharers[cause{shared.ClusterID, shared.Symptom.Hash}] {
				accusations[i] = accusation
			}
		}
	}
	return accusations, nil
}
