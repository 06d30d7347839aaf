package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Fleet is a large project. Any one of its builds is made without the others, so that it never has to fit in memory.
type Fleet struct {
	Seed uint64
	// Span is how long before FleetEnd its first builds start, unless Earlier adds that much history before them.
	// The history ends a day before the span, so a window of a day more than the span holds the same with it and without.
	Span, Earlier time.Duration
	Jobs          []FleetJob
}

// FleetJob runs a suite at a steady interval.
type FleetJob struct {
	Name string
	Kind ci.Kind
	// Runs is how many of its builds lie in the fleet's span.
	Runs  int
	Tests []FleetTest
	// It executes this share of its tests and skips the rest: always the same ones, unless Reshuffled.
	Executed   float64
	Reshuffled bool
}

// FleetTest is a test, with the faults that it has in every job.
type FleetTest struct {
	Suite, Name string
	Usual       time.Duration
	FlakeRate   float64
	// It is broken between these two points, as shares of the fleet's span. From SlowFrom on it takes three times as long.
	BrokenFrom, BrokenUntil, SlowFrom float64
	cause                             uint64
}

// FleetEnd is when a fleet's last builds start.
var FleetEnd = time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)

const (
	// largeSpan puts every build inside the default window of the pages, which is their worst case.
	largeSpan = 13 * 24 * time.Hour
	// FleetRepo is the repository that a fleet tests.
	FleetRepo = "example/orchard"
	// DenseTests is the size of a large suite.
	DenseTests = 5000
)

// DenseFleet is one job that executes DenseTests every three hours.
func DenseFleet(seed uint64, runs int) Fleet {
	return Fleet{Seed: seed, Span: time.Duration(runs) * 3 * time.Hour, Jobs: []FleetJob{{Name: "ci-dense", Kind: ci.Periodic, Runs: runs, Tests: fleetSuite(seed, 0, DenseTests), Executed: 1}}}
}

// LargeFleet has, at size 1, 300 jobs with over 60,000 runs, 100 million results and half a million failures.
// A few jobs are far busier than the rest, and the first executes DenseTests.
func LargeFleet(seed uint64, size float64) Fleet {
	const fullJobs, fullRuns, suites = 300, 64_500, 30
	jobs := max(10, int(fullJobs*math.Sqrt(size)))
	busyness := func(job int) float64 { return 1 / math.Pow(float64(job+4), 0.6) }
	var total float64
	for i := range jobs {
		total += busyness(i)
	}
	tests := make([][]FleetTest, suites)
	for i := range tests {
		tests[i] = fleetSuite(seed, i, []int{DenseTests, 400, 900, 1500, 2400, 600, 1200, 1000, 2000, 700}[i%10])
	}
	fleet := Fleet{Seed: seed, Span: largeSpan}
	for i := range jobs {
		job := FleetJob{Kind: ci.Periodic, Runs: int(math.Ceil(fullRuns * size * busyness(i) / total)), Tests: tests[i%suites],
			Executed: []float64{1, 0.3, 0.9, 0.6, 1, 0.45, 0.2}[i%7], Reshuffled: i%10 == 3}
		if job.Reshuffled {
			job.Executed = 0.5
		}
		if job.Name = fmt.Sprintf("ci-%s-%d", Vocabulary[i%suites], i); i%4 == 1 || i%7 == 2 {
			job.Name, job.Kind = "pull"+job.Name[2:], ci.Presubmit
		}
		fleet.Jobs = append(fleet.Jobs, job)
	}
	return fleet
}

func fleetSuite(seed uint64, suite, size int) []FleetTest {
	const flaky, broken, slowed = 0.052, 0.012, 0.002
	random := rand.New(rand.NewPCG(seed, uint64(suite)))
	tests := make([]FleetTest, size)
	for i := range tests {
		team := Vocabulary[(suite+i/100)%len(Vocabulary)]
		t := FleetTest{Suite: fmt.Sprintf("example.com/orchard/%s/%s", Vocabulary[suite], team), SlowFrom: math.Inf(1), cause: random.Uint64(),
			Name:  fmt.Sprintf("[sig-%s] %s keeps the %s", team, Phrase(i, 3), Phrase(random.IntN(1<<20), 2)),
			Usual: time.Duration(math.Exp(2*random.NormFloat64()) * float64(time.Second))}
		if random.Float64() < flaky {
			t.FlakeRate = 0.005 + 0.3*math.Pow(random.Float64(), 3)
		}
		if random.Float64() < broken {
			t.BrokenFrom = random.Float64()
			t.BrokenUntil = t.BrokenFrom + 0.15*random.ExpFloat64()
		}
		if random.Float64() < slowed {
			t.SlowFrom = random.Float64()
		}
		tests[i] = t
	}
	return tests
}
