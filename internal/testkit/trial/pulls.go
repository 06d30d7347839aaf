package trial

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
)

const (
	// With their retests and second pushes, these come to about Runs runs.
	trialPulls = 145
	// The share of authors who ask for a retest of a red run, and how soon.
	retestShare, retestAfter = 0.7, 40 * time.Minute
)

// trialPull is opened some time before the end. Its fault, if any, is mended by a second push.
type trialPull struct {
	ago   time.Duration
	fault plantedFault
}

func ownFault(cause Cause, tests []string, text func(*rand.Rand) string) plantedFault {
	return plantedFault{simulate.Fault{Tests: tests, Rate: 1, Text: text}, cause}
}

// planPulls gives a fifth of the pull requests a fault of their own, half of those in a flaky test,
// and adds the hard cases.
func (p *trialPlan) planPulls() (pulls []trialPull) {
	random := p.random
	anyTest := func() []string { return []string{p.tests[random.IntN(Tests)]} }
	for range trialPulls {
		pull, flake := trialPull{ago: p.partOf(p.Span)}, p.flakes[random.IntN(len(p.flakes))]
		switch draw := random.IntN(100); {
		case draw < 10:
			pull.fault = ownFault(NewFault, anyTest(), simulate.DistinctFailure(random.Uint64()))
		case draw < 14:
			pull.fault = ownFault(NewFault, flake.Tests, simulate.DistinctFailure(random.Uint64()))
		case draw < 18 && flake.cause != GenericFlake:
			pull.fault = ownFault(NearFlake, flake.Tests, oneWordOff(flake.Text, random.Uint64()))
		case draw < 20:
			pull.fault = ownFault(GenericFault, p.flakes[3+random.IntN(2)].Tests, genericFailure)
		}
		pulls = append(pulls, pull)
	}
	for range 5 {
		pulls = append(pulls, trialPull{ago: p.outages[0].Began - p.partOf(time.Hour)})
	}
	mistake, week := ownFault(Mistake, anyTest(), simulate.DistinctFailure(random.Uint64())), p.hours(0, 130)
	for range 4 {
		pulls = append(pulls, trialPull{week + p.partOf(7*24*time.Hour), mistake})
	}
	mended, merged := p.mended[0], p.breakages[0]
	return append(pulls,
		trialPull{p.partOf(mended.Ended - 3*time.Hour), ownFault(Relapse, mended.Tests, mended.Text)},
		trialPull{merged.Began + simulate.CommitInterval + 2*time.Hour, ownFault(MergedFault, merged.Tests, merged.Text)},
		trialPull{p.partOf(p.Span), ownFault(MassFault, nil, simulate.DistinctFailure(random.Uint64()))},
		trialPull{p.partOf(p.Span), plantedFault{simulate.Fault{Rate: 0.9, Text: simulate.DistinctFailure(random.Uint64())}, LoneOutage}})
}

func (p *trialPlan) playPulls() (builds []PullBuild) {
	for i, pull := range p.planPulls() {
		number := simulate.FirstPull + i
		run := ci.Run{Job: PullJob, Kind: ci.Presubmit, Repo: p.Repo, Branch: "main", Commit: p.Hash("main", int(pull.ago/simulate.CommitInterval)),
			Pulls: []ci.Pull{{Number: number, Head: p.Hash(strconv.Itoa(number), 0)}}}
		first := p.playPull(run, pull.ago, pull.fault)
		builds = append(builds, first)
		if pull.fault.cause == LoneOutage {
			pull.fault = plantedFault{}
		}
		if first.Run.Result == ci.Failure && pull.ago > retestAfter && p.random.Float64() < retestShare {
			builds = append(builds, p.playPull(run, pull.ago-retestAfter, pull.fault))
		}
		if pull.fault.cause != "" && pull.fault.cause != MergedFault && pull.ago > 3*retestAfter {
			run.Pulls = []ci.Pull{{Number: number, Head: p.Hash(strconv.Itoa(number), 1)}}
			builds = append(builds, p.playPull(run, pull.ago-3*retestAfter, plantedFault{}))
		}
	}
	slices.SortStableFunc(builds, func(a, b PullBuild) int { return a.Run.Started.Compare(b.Run.Started) })
	for i := range builds {
		builds[i].Run.Build = strconv.Itoa(simulate.FirstBuild + i)
	}
	return builds
}

func (p *trialPlan) playPull(run ci.Run, ago time.Duration, own plantedFault) PullBuild {
	run.Started = p.End.Add(-ago)
	run.Finished = run.Started.Add(simulate.BuildTime)
	var faults []simulate.Fault
	var struck []Cause
	for i, planted := range slices.Concat([]plantedFault{own}, p.planted) {
		if planted.cause == "" || i > 0 && (ago > planted.Began || ago < planted.Ended) {
			continue
		}
		fault := planted.Fault
		fault.Text = func(random *rand.Rand) string {
			struck = append(struck, planted.cause)
			return planted.Text(random)
		}
		faults = append(faults, fault)
	}
	build := PullBuild{simulate.Play(run, p.Jobs[0], faults, p.random), map[string]Cause{}}
	for _, attempt := range build.Attempts {
		if attempt.Status == ci.Failed {
			build.Causes[attempt.Test], struck = struck[0], struck[1:]
		}
	}
	return build
}
