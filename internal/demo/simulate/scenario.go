// Package simulate makes seeded CI histories whose truth is known, for the demo, tests and benchmarks.
package simulate

import (
	"crypto/sha1"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Scenario describes a project and what goes wrong in it. The same one always gives the same builds.
type Scenario struct {
	Seed uint64
	Repo string
	// The newest builds start at End, and the oldest Span before it.
	End    time.Time
	Span   time.Duration
	Jobs   []Job
	Faults []Fault
	// PullFaults is the share of pull requests whose first push breaks a test.
	PullFaults float64
}

// Job runs the same tests at a steady interval.
type Job struct {
	Name  string
	Kind  ci.Kind
	Every time.Duration
	Suite string
	Tests []string
}

// Fault is one cause of failures.
type Fault struct {
	// Jobs and Tests are what it hits; nil for all.
	Jobs, Tests []string
	// BeforeTests makes the build fail with no report, and Text its log.
	BeforeTests bool
	// It is active from Began until Ended, both counted back from the scenario's End.
	Began, Ended time.Duration
	// Rate is the chance that it fails a test: 1 for a breakage or an outage.
	Rate float64
	// Retried tests run again in the same build, and pass.
	Retried bool
	Text    func(*rand.Rand) string
}

// Build is a run with its results.
type Build struct {
	Run      ci.Run
	Attempts []ci.Attempt
	Log      string
	// Version is set for a periodic job that tests a downloaded build, and clones only a helper.
	Version string
}

// Delivery is the build as a source would deliver it.
func (b Build) Delivery() *ci.Delivery {
	delivery := &ci.Delivery{Run: b.Run, LogExcerpt: b.Log, Fingerprint: fmt.Sprint(b.Run.Result, len(b.Attempts))}
	if len(b.Attempts) > 0 {
		delivery.Reports = []ci.Report{{Path: "junit_01.xml", Attempts: b.Attempts}}
	}
	return delivery
}

const (
	CommitInterval = 3 * time.Hour
	BuildTime      = 20 * time.Minute
	FirstBuild     = 1000
	FirstPull      = 400
)

// Builds plays the scenario, job by job and oldest first.
func (s Scenario) Builds() []Build {
	var builds []Build
	for i, job := range s.Jobs {
		random := rand.New(rand.NewPCG(s.Seed, uint64(i)))
		pull := pullRequest{number: FirstPull, merged: true}
		for n, ago := 0, s.Span/job.Every*job.Every; ago >= 0; n, ago = n+1, ago-job.Every {
			started := s.End.Add(-ago).Truncate(time.Second)
			run := ci.Run{Job: job.Name, Build: strconv.Itoa(FirstBuild + n), Kind: job.Kind, Repo: s.Repo, Branch: "main",
				Commit: s.Hash("main", int(ago/CommitInterval)), Started: started, Finished: started.Add(BuildTime)}
			faults := s.activeFaults(job, ago)
			if job.Kind == ci.Presubmit {
				pull = s.nextPush(pull, job, run.Commit, random)
				run.Commit, run.Pulls = pull.base, []ci.Pull{{Number: pull.number, Head: s.Hash(strconv.Itoa(pull.number), pull.pushes)}}
				faults = slices.Concat(pull.faults, faults)
			}
			build := Play(run, job, faults, random)
			pull.merged = build.Run.Result == ci.Success || pull.builds >= maxBuildsOfAPull
			builds = append(builds, build)
		}
	}
	return builds
}

func (s Scenario) Hash(line string, n int) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "%d %s %d", s.Seed, line, n)))
}

func (s Scenario) activeFaults(job Job, ago time.Duration) []Fault {
	var active []Fault
	for _, fault := range s.Faults {
		if ago <= fault.Began && ago >= fault.Ended && (fault.Jobs == nil || slices.Contains(fault.Jobs, job.Name)) {
			active = append(active, fault)
		}
	}
	return active
}

// Authors give up on a red pull request after this many tries.
const maxBuildsOfAPull = 3

type pullRequest struct {
	number, pushes, builds int
	base                   string
	faults                 []Fault
	merged                 bool
}

// nextPush opens a pull request after a green build. After a red one its author asks for a retest,
// and only then mends a fault of their own.
func (s Scenario) nextPush(pull pullRequest, job Job, base string, random *rand.Rand) pullRequest {
	if pull.merged {
		pull = pullRequest{number: pull.number + 1, base: base}
		if random.Float64() < s.PullFaults {
			pull.faults = []Fault{{Tests: []string{job.Tests[random.IntN(len(job.Tests))]}, Rate: 1, Text: DistinctFailure(random.Uint64())}}
		}
	}
	if pull.builds++; pull.builds == maxBuildsOfAPull && pull.faults != nil {
		pull.pushes, pull.faults = pull.pushes+1, nil
	}
	return pull
}

func Play(run ci.Run, job Job, faults []Fault, random *rand.Rand) Build {
	build := Build{Run: run}
	build.Run.Result = ci.Success
	for _, fault := range faults {
		if fault.BeforeTests && random.Float64() < fault.Rate {
			build.Run.Result, build.Log = ci.Failure, fault.Text(random)
			return build
		}
	}
	for i, test := range job.Tests {
		usual := time.Duration(1+i*37%90) * 100 * time.Millisecond
		attempt := ci.Attempt{Suite: job.Suite, Test: test, Status: ci.Passed, Duration: usual + time.Duration(random.Int64N(int64(usual/2)))}
		struck := slices.IndexFunc(faults, func(f Fault) bool {
			return !f.BeforeTests && (f.Tests == nil || slices.Contains(f.Tests, test)) && random.Float64() < f.Rate
		})
		if struck >= 0 {
			failure := attempt
			failure.Status, failure.Text = ci.Failed, faults[struck].Text(random)
			build.Attempts = append(build.Attempts, failure)
			if !faults[struck].Retried {
				build.Run.Result = ci.Failure
				continue
			}
		}
		build.Attempts = append(build.Attempts, attempt)
	}
	return build
}
