package simulate

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Slot names a build of a fleet. From the job's Runs on, Number is that of a build after FleetEnd, and below 0 that of one before the span.
type Slot struct{ Job, Number int }

// historyGap lies between a fleet's earlier history and its span.
const historyGap = 24 * time.Hour

// Slots lists the builds up to FleetEnd, oldest first.
func (f Fleet) Slots() []Slot {
	var slots []Slot
	for job := range f.Jobs {
		runs := f.Jobs[job].Runs
		earlier := int(float64(runs) * float64(max(0, f.Earlier-historyGap)) / float64(f.Span))
		for number := -earlier; number < runs; number++ {
			slots = append(slots, Slot{job, number})
		}
	}
	slices.SortStableFunc(slots, func(a, b Slot) int { return cmp.Compare(f.progress(a), f.progress(b)) })
	return slots
}

// progress is a build's start, as a share of the span. Later builds follow one another closely.
func (f Fleet) progress(s Slot) float64 {
	const laterInterval = 10 * time.Second
	runs := f.Jobs[s.Job].Runs
	if s.Number >= runs {
		return 1 + float64(s.Number-runs+1)*float64(laterInterval)/float64(f.Span)
	}
	return (float64(s.Number+1) - float64(s.Job)/float64(len(f.Jobs))) / float64(runs)
}

// Run describes a build, but for its result.
func (f Fleet) Run(s Slot) ci.Run {
	const commits, pulls = 600, 4000
	job, progress, hashes := f.Jobs[s.Job], f.progress(s), Scenario{Seed: f.Seed}
	started := FleetEnd.Add(time.Duration((progress - 1) * float64(f.Span))).Round(time.Second)
	firstPull := FirstPull
	if s.Number < 0 {
		// Counted back from the usual first one, the history's pull requests would have numbers below 0.
		started, firstPull = started.Add(-historyGap), 1_000_000
	}
	run := ci.Run{Job: job.Name, Build: strconv.Itoa(1_000_000*(s.Job+1) + s.Number), Kind: job.Kind, Repo: FleetRepo, Branch: "main", Prow: true,
		Commit: hashes.Hash("main", int(progress*commits)), Started: started, Finished: started.Add(time.Duration(900+uint32(s.Number)*7919%1800) * time.Second)}
	if job.Kind == ci.Presubmit {
		// Every fourth build tests the code of the one before again.
		if s.Number&3 == 3 {
			progress = f.progress(Slot{s.Job, s.Number - 1})
		}
		pull := firstPull + int(progress*pulls)
		run.Commit, run.Pulls = hashes.Hash("main", int(progress*commits)), []ci.Pull{{Number: pull, Head: hashes.Hash("pull", pull)}}
	}
	return run
}

// Build plays one build.
func (f Fleet) Build(s Slot) Build {
	const earlyFailures, outages, oneOffs, pullFaults, retried = 0.02, 0.002, 0.0001, 0.15, 0.3
	job, progress := f.Jobs[s.Job], f.progress(s)
	random := rand.New(rand.NewPCG(f.Seed, uint64(s.Job+1)<<32|uint64(uint32(s.Number))))
	build := Build{Run: f.Run(s), Attempts: make([]ci.Attempt, 0, len(job.Tests)+16)}
	if build.Run.Result = ci.Success; random.Float64() < earlyFailures {
		build.Run.Result, build.Log, build.Attempts = ci.Failure, failedImagePull(random), nil
		return build
	}
	outage, pullFault, pullCause := random.Float64() < outages, -100, random.Uint64()
	if job.Kind == ci.Presubmit && random.Float64() < pullFaults {
		pullFault = random.IntN(len(job.Tests))
	}
	// In each span of the earlier history the same tests break at the same points, for other causes.
	spansAgo := math.Ceil(max(0, -progress))
	point := progress + spansAgo
	chooser := random
	if !job.Reshuffled {
		chooser = rand.New(rand.NewPCG(f.Seed, uint64(s.Job)<<16))
	}
	for i, test := range job.Tests {
		attempt := ci.Attempt{Suite: test.Suite, Test: test.Name, Status: ci.Skipped}
		if chooser.Float64() >= job.Executed {
			build.Attempts = append(build.Attempts, attempt)
			continue
		}
		attempt.Status, attempt.Duration = ci.Passed, time.Duration(float64(test.Usual)*math.Exp(0.3*random.NormFloat64()))
		if progress >= test.SlowFrom {
			attempt.Duration *= 3
		}
		failure, draw := attempt, random.Float64()
		switch failure.Status = ci.Failed; {
		case outage && draw < 0.7:
			failure.Text = UnreachableAPI(random) + stackOf(0, random)
		case point > test.BrokenFrom && point < test.BrokenUntil:
			failure.Text = longFailure(test.cause+1+uint64(spansAgo), random)
		case i >= pullFault && i < pullFault+6:
			failure.Text = longFailure(pullCause, random)
		case draw < test.FlakeRate:
			if failure.Text = longFailure(test.cause, random); random.Float64() < retried {
				build.Attempts = append(build.Attempts, failure, attempt)
				continue
			}
		case draw > 1-oneOffs:
			failure.Text = longFailure(random.Uint64(), random)
		default:
			build.Attempts = append(build.Attempts, attempt)
			continue
		}
		build.Run.Result, build.Attempts = ci.Failure, append(build.Attempts, failure)
	}
	return build
}

// FlakeText is what the test prints when it flakes.
func (t FleetTest) FlakeText(random *rand.Rand) string { return longFailure(t.cause, random) }

// longFailure is about a kilobyte. One in a hundred holds a name that no mask knows, and so has a signature of its own.
func longFailure(cause uint64, random *rand.Rand) string {
	text := DistinctFailure(cause)
	if random.IntN(100) == 0 {
		text = OnRandomNode(text)
	}
	return text(random) + stackOf(cause, random)
}

func stackOf(cause uint64, random *rand.Rand) string {
	fixed := rand.New(rand.NewPCG(cause, 1))
	var text strings.Builder
	fmt.Fprintf(&text, "\n\nin namespace e2e-%s at 2025-03-%02dT%02d:%02d:%02dZ\n\ngoroutine %d [running]:",
		suffix(random), 1+random.IntN(28), random.IntN(24), random.IntN(60), random.IntN(60), 10+random.IntN(9000))
	for range 4 + fixed.IntN(8) {
		folder, file := Vocabulary[fixed.IntN(len(Vocabulary))], Vocabulary[fixed.IntN(len(Vocabulary))]
		fmt.Fprintf(&text, "\nexample.com/orchard/pkg/%s.(*%s).sync(%s)\n\t/src/orchard/pkg/%[1]s/%[2]s.go:%[4]d +0x%[5]x",
			folder, file, Pointer(random), 20+fixed.IntN(900), fixed.IntN(2000))
	}
	return text.String()
}
