package tally

import (
	"cmp"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/proof"
)

// A cause that hits more tests than this in a job is known by those that it hit most.
const maxStruckTests = 20

// Span is the time in which a cluster's old rate is counted.
type Span struct {
	From, To compact.Time
	// Unexplained means that failures count which may be a pull request's own.
	Unexplained bool
}

// Strikes are a cluster's failures in one part, within its span.
type Strikes struct {
	ClusterID int64
	Part      *Part
	// Tests are the most often hit first.
	Tests []StruckTest
	span  Span
	// runs are oldest first.
	runs []*compact.Run
}

// StruckTest is a test with the number of runs in which the cluster hit it.
type StruckTest struct {
	compact.TestRef
	Runs        int
	first, last *compact.Run
}

// Strikes finds each cluster's failures within its span, which the selection must cover.
// They come part by part, since going through one part's runs again and again is far quicker than jumping between parts.
func (s Selection) Strikes(spans map[int64]Span) (found []Strikes) {
	spanAt := make([]*Span, len(s.Clusters))
	for id, span := range spans {
		if place, known := s.places[id]; known {
			spanAt[place] = &span
		}
	}
	var bySlot []StruckTest
	s.eachShare(func(p *Part, all *shares, one *share) {
		if span := spanAt[one.cluster]; span != nil {
			bySlot = append(bySlot, make([]StruckTest, max(0, len(p.tests)-len(bySlot)))...)
			if strikes := p.strikes(s.Clusters[one.cluster], *span, all.placesOf(one), bySlot); strikes.runs != nil {
				found = append(found, strikes)
			}
		}
	})
	return found
}

func (s Span) holds(run *compact.Run, f *compact.Failure) bool {
	return s.From <= run.Started && run.Started <= s.To && (f.Finding != ci.Unexplained || s.Unexplained)
}

// strikes takes places among the selected failures. It borrows bySlot, which is zero.
func (p *Part) strikes(clusterID int64, span Span, places []int32, bySlot []StruckTest) Strikes {
	s := Strikes{ClusterID: clusterID, Part: p, span: span}
	var slots []int32
	for _, place := range places {
		f := &p.selected[place]
		run, test := &p.Runs[f.Run], &bySlot[f.Slot]
		if !span.holds(run, f) || test.last == run {
			continue
		}
		if len(s.runs) == 0 || s.runs[len(s.runs)-1] != run {
			s.runs = append(s.runs, run)
		}
		if test.first == nil {
			slots = append(slots, f.Slot)
		}
		*test = StruckTest{compact.TestRef{HistoryID: p.ID, TestID: f.Test}, test.Runs + 1, cmp.Or(test.first, run), run}
	}
	most := topN[StruckTest]{limit: maxStruckTests, compare: func(a, b StruckTest) int { return cmp.Or(b.Runs-a.Runs, int(a.TestID-b.TestID)) }}
	for _, slot := range slots {
		most.add(bySlot[slot])
		bySlot[slot] = StruckTest{}
	}
	s.Tests = most.sorted()
	return s
}

// LastStored is the highest id of its runs.
func (s Strikes) LastStored() int64 {
	return slices.MaxFunc(s.runs, func(a, b *compact.Run) int { return cmp.Compare(a.ID, b.ID) }).ID
}

// rateFrom is where a test's old rate begins. The passes before a breakage are no part of it.
func (s Strikes) rateFrom(test StruckTest) compact.Time {
	if s.Part.StateAt(test.TestID, test.last.Started).Level == compact.Broken {
		return test.first.Started
	}
	return s.span.From
}

// RateFrom is where the old rate of its earliest test begins.
func (s Strikes) RateFrom() compact.Time { return slices.Min(lists.Map(s.Tests, s.rateFrom)) }

// trial is what one run did with the struck tests. Each test weighs as many runs as it was hit in.
type trial struct {
	// inOldRate means that it executed one of them, where the old rate is counted.
	inOldRate bool
	// passed is the weight of the tests that it passed, and passes the same with each pass counted.
	passed, passes int
}

// JobCounter counts the Jobs of many Strikes in the same memory. Repeated has the passes of a test in the runs that have several.
type JobCounter struct {
	Describe func(int32) verdict.Test
	Sets     compact.Sets
	Repeated map[compact.TestRef]map[int64]int

	trials []trial
	usual  []int
	clean  []proof.CleanRun
}

// Job counts the runs before and after the last failure.
func (c *JobCounter) Job(s Strikes) proof.Job {
	p, weight := s.Part, 0
	runs := p.SelectedRuns()
	c.trials, c.usual, c.clean = cleared(c.trials, len(runs)), c.usual[:0], c.clean[:0]
	for _, test := range s.Tests {
		from, at, passes := s.rateFrom(test), 0, c.Repeated[test.TestRef]
		weight += test.Runs
		for run, failure := range p.Strip(test.TestID, c.Describe(test.TestID), c.Sets) {
			for &runs[at] != run {
				at++
			}
			t := &c.trials[at]
			if t.inOldRate = t.inOldRate || from <= run.Started && run.Started <= s.span.To; failure == nil {
				t.passed, t.passes = t.passed+test.Runs, t.passes+test.Runs*max(1, passes[run.ID])
			}
		}
	}
	job := proof.Job{Name: p.Name, Branch: p.Branch, Presubmit: p.Presubmit, LastRan: runs[len(runs)-1].Started.UTC(), Failed: len(s.runs), Runs: len(s.runs)}
	struck := s.runs
	for i, t := range c.trials {
		run := &runs[i]
		if len(struck) > 0 && struck[0] == run {
			struck = struck[1:]
			continue
		}
		if !run.Result.Conclusive() || run.Started < s.span.From {
			continue
		}
		if t.inOldRate {
			job.Runs++
		}
		if passed := proof.IsClean(t.passed, weight); passed && run.Started > s.span.To {
			c.clean = append(c.clean, proof.CleanRun{ID: run.ID, Passes: t.passes / t.passed})
		} else if passed {
			c.usual = append(c.usual, t.passes/t.passed)
		}
	}
	if job.Clean = slices.Clone(c.clean); len(c.usual) > 0 {
		job.UsualPasses = lists.Median(c.usual)
	}
	return job
}
