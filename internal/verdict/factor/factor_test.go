package factor

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

var epoch = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)

// fortnight has three jobs that run every three hours, in one of four shards and on one of eight runners. Ten other tests flake in each.
// A job's runners take turns at random, or with shifts for half a day each.
func fortnight(random *rand.Rand, shifts bool, fails func(Run) bool) History {
	h := History{Ran: func(int32, int) bool { return true }, Name: func(test int32) string { return fmt.Sprint("Test", test) }}
	for n := range 14 * 24 {
		run := Run{History: int32(n % 3), Job: []string{"unit (ubuntu)", "unit (windows)", "unit (macos)"}[n%3], Started: epoch.Add(time.Duration(n) * time.Hour)}
		runner := random.IntN(8)
		if shifts {
			runner = n / 12 % 8
		}
		run.Parts = []Part{{Shard: fmt.Sprint(random.IntN(4)), Machine: ci.Machine{Runner: fmt.Sprint("agent-", runner)}}}
		for test := range int32(10) {
			if random.IntN(12) == 0 {
				run.Others = append(run.Others, test)
			}
		}
		run.Failed = fails(run)
		run.Parts[0].Failed, h.Runs = run.Failed, append(h.Runs, run)
		took := &h.PassedAfter
		if run.Failed {
			took = &h.FailedAfter
		}
		*took = append(*took, time.Duration((5+20*random.Float64())*float64(time.Second)))
	}
	return h
}

func between(run Run, from, hours int) bool {
	since := int(run.Started.Sub(epoch).Hours()) - from
	return since >= 0 && since < hours
}

func TestChanceGivesFewFindings(t *testing.T) {
	const histories = 200
	for name, cause := range map[string]func(*rand.Rand) func(Run) bool{
		"a flake": func(random *rand.Rand) func(Run) bool {
			rate := 0.02 + 0.5*random.Float64()
			return func(Run) bool { return random.Float64() < rate }
		},
		"two breakages of six hours to two days": func(random *rand.Rand) func(Run) bool {
			first, second, hours := random.IntN(300), random.IntN(300), 6+random.IntN(42)
			return func(run Run) bool { return between(run, first, hours) || between(run, second, hours) }
		},
		"a flake of three days": func(random *rand.Rand) func(Run) bool {
			from := random.IntN(260)
			return func(run Run) bool { return between(run, from, 72) && random.IntN(2) == 0 }
		},
	} {
		wrong := 0
		for seed := range uint64(histories) {
			random := rand.New(rand.NewPCG(seed, 1))
			wrong += min(1, len(Find(fortnight(random, seed%2 == 0, cause(random)))))
		}
		if t.Logf("%s: a finding in %d of %d histories", name, wrong, histories); wrong > histories/40 {
			t.Fail()
		}
	}
}

func TestPlantedFactorsAreFound(t *testing.T) {
	const histories = 100
	for _, c := range []struct {
		kind  Kind
		value string
		has   func(Run) bool
	}{
		{Shard, "2", func(run Run) bool { return run.Parts[0].Shard == "2" }},
		{Runner, "agent-5", func(run Run) bool { return run.Parts[0].Runner == "agent-5" }},
		{Platform, "Windows", func(run Run) bool { return run.History == 1 }},
		{TimeOfDay, "", func(run Run) bool { return run.Started.Hour() >= 23 || run.Started.Hour() < 2 }},
		{OtherTest, "Test7", func(run Run) bool { return lists.Has(run.Others, 7) }},
	} {
		found := 0
		for seed := range uint64(histories) {
			random := rand.New(rand.NewPCG(seed, 2))
			factors := Find(fortnight(random, false, func(run Run) bool { return c.has(run) && random.IntN(2) == 0 || random.IntN(100) == 0 }))
			found += one(slices.ContainsFunc(factors, func(f Factor) bool { return f.Kind == c.kind && (c.value == "" || f.Value == c.value) }))
		}
		if t.Logf("%s: found in %d of %d histories", c.kind, found, histories); found < histories*85/100 {
			t.Fail()
		}
	}
}

func sentences(h History) []string { return lists.Map(Find(h), Factor.String) }

func TestWhatAJobAlwaysHasSaysNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	h := fortnight(random, false, func(Run) bool { return false })
	// A nightly job on a runner of its own, and on the same system as a job that passes.
	for i := 3; i < len(h.Runs); i += 24 {
		h.Runs[i] = Run{History: 9, Job: "nightly (ubuntu)", Started: h.Runs[i].Started, Failed: i%72 != 3}
		h.Runs[i].Parts = []Part{{Shard: "all", Machine: ci.Machine{Runner: "big"}, Failed: h.Runs[i].Failed}}
	}
	if got := sentences(h); len(got) > 0 {
		t.Errorf("it found %q", got)
	}
}

func TestOutagesAndOverlappingBreakagesJoinNoTests(t *testing.T) {
	h := fortnight(rand.New(rand.NewPCG(1, 4)), false, func(run Run) bool { return run.Started.Sub(epoch)%(29*time.Hour) == 0 || between(run, 100, 60) })
	for i, run := range h.Runs {
		if run.Started.Sub(epoch)%(29*time.Hour) == 0 {
			h.Runs[i].Others = []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}
		}
		if between(run, 90, 60) {
			h.Runs[i].Others = append(h.Runs[i].Others, 20)
		}
	}
	if got := sentences(h); len(got) > 0 {
		t.Errorf("it found %q", got)
	}
}

func TestSentences(t *testing.T) {
	h := fortnight(rand.New(rand.NewPCG(1, 5)), false, func(run Run) bool { return run.Started.Hour()/2 == 1 })
	for i := range h.FailedAfter[:25] {
		h.FailedAfter[i] = 30*time.Second + time.Duration(i)*time.Millisecond
	}
	want := []string{"It struck 28 of the 28 runs that began between 02:00 and 04:00 UTC, and none of 196 others.",
		"25 of 28 failures came after about 30 s, as at a time limit. Of 308 runs that passed, none took as long."}
	if got := sentences(h); !slices.Equal(got, want) {
		t.Errorf("it found %q", got)
	}
}

func TestATestThatAlwaysTakesAsLongHasNoTimeLimit(t *testing.T) {
	always := slices.Repeat([]time.Duration{time.Minute, time.Minute + time.Second}, 20)
	if found := timeLimit(always[:10], always); found != nil {
		t.Errorf("it found %v", found)
	}
}

// fewRuns has one job that runs every six hours, on Linux or Windows, and on one of three runners.
func fewRuns(random *rand.Rand, runs int, fails func(Run) bool) (h History) {
	for n := range runs {
		machine := ci.Machine{Runner: fmt.Sprint("agent-", random.IntN(3)), Platform: []string{"linux/amd64", "windows/amd64"}[random.IntN(2)]}
		run := Run{Job: "unit", Started: epoch.Add(time.Duration(6*n+2) * time.Hour), Parts: []Part{{Machine: machine}}}
		run.Failed = fails(run)
		run.Parts[0].Failed, h.Runs = run.Failed, append(h.Runs, run)
	}
	return h
}

func TestFewRunsShowAPlainFactorAndNoOther(t *testing.T) {
	const histories = 200
	for kind, has := range map[Kind]func(Run) bool{
		Runner:    func(run Run) bool { return run.Parts[0].Runner == "agent-1" },
		Platform:  func(run Run) bool { return run.Parts[0].Platform == "windows/amd64" },
		TimeOfDay: func(run Run) bool { return run.Started.Hour() < 6 },
	} {
		for runs, percent := range map[int]int{20: 65, 30: 95} {
			found, wrong := 0, 0
			for seed := range uint64(histories) {
				random := rand.New(rand.NewPCG(seed, 3))
				found += one(slices.ContainsFunc(Find(fewRuns(random, runs, has)), func(f Factor) bool { return f.Kind == kind }))
				wrong += min(1, len(Find(fewRuns(random, runs, func(Run) bool { return random.IntN(3) == 0 }))))
			}
			if t.Logf("%s in %d runs: found in %d of %d histories, and chance gives %d", kind, runs, found, histories, wrong); 100*found < percent*histories || wrong > histories/40 {
				t.Fail()
			}
		}
	}
}
