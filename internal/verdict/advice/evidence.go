package advice

import (
	"iter"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// JobTests is what one job shows of its tests in a window.
type JobTests struct {
	Name      string
	Presubmit bool
	// WasFlaky are the sorted tests that were flaky within FlakeMemory. They may repeat.
	WasFlaky []int32
	// NotPassing are the states at the window's end.
	NotPassing iter.Seq[*compact.State]
	State      func(test int32) ci.State
	OnlyFails  func(test int32) bool
	Standing   func(id int32, test verdict.Test) verdict.Standing
	// LastFailed is the start of the last run with a failure that counts against a test, or 0.
	LastFailed func(test int32) compact.Time
	// Strip yields the runs after a time that executed a test, oldest first, each with its failure or nil.
	Strip func(id int32, test verdict.Test, after compact.Time) iter.Seq2[*compact.Run, *compact.Failure]
	// Ran keeps those of some sorted tests that the job has.
	Ran func(wanted []int32) ([]int32, error)
}

// Evidence chooses the records that advice on quarantine rests on. Tagged are the sorted tests whose names say that they are flaky.
func Evidence(jobs []JobTests, tagged []int32, describe func(int32) verdict.Test) (records []Record, err error) {
	// flakyIn has every test that is looked at, with the mainlines on which it was flaky.
	flakyIn, spells := map[int32][]*JobTests{}, 0
	for _, id := range tagged {
		flakyIn[id] = nil
	}
	for i := range jobs {
		job := &jobs[i]
		for _, id := range job.WasFlaky {
			mainlines := flakyIn[id]
			if !job.Presubmit && (mainlines == nil || mainlines[len(mainlines)-1] != job) {
				mainlines = append(mainlines, job)
			}
			flakyIn[id], spells = mainlines, spells+1
		}
	}
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(flakyIn)), func(id int32) bool {
		test := describe(id)
		return test.JobLevel || test.Setup || test.IsStep()
	})
	records = make([]Record, 0, spells)
	record := func(job *JobTests, id int32, state ci.State, wasFlaky bool) Record {
		test := describe(id)
		n := job.Standing(id, test)
		return Record{TestID: id, Suite: test.Suite, Name: test.Name, File: test.File, Origin: test.Origin, Job: job.Name,
			State: state, WasFlaky: wasFlaky, Runs: n.Runs - n.Excused, Failures: n.Failures - n.Excused}
	}
	wanted, failing := compact.NewSet(slices.Clone(ids)), map[int32]bool{}
	for _, job := range jobs {
		for state := range job.NotPassing {
			if !wanted.Has(state.Test) || job.OnlyFails(state.Test) || job.Presubmit && isOutdated(&job, flakyIn[state.Test], state.Test, describe(state.Test)) {
				continue
			}
			if r := record(&job, state.Test, state.Level.State(), false); r.Runs > 0 || r.State == ci.Broken {
				records, failing[r.TestID] = append(records, r), true
			}
		}
	}
	// Where a test passes matters only if it passes everywhere.
	ids = slices.DeleteFunc(ids, func(id int32) bool { return failing[id] })
	wanted = compact.NewSet(ids)
	for _, job := range jobs {
		// Its passes in other jobs speak for it only if its name is all that says it is flaky.
		passing := slices.DeleteFunc(slices.Concat(job.WasFlaky, tagged), func(id int32) bool { return !wanted.Has(id) || job.State(id) != ci.Passing })
		if len(passing) == 0 {
			continue
		}
		ran, err := job.Ran(lists.SortedSet(passing))
		if err != nil {
			return nil, err
		}
		for _, id := range ran {
			records = append(records, record(&job, id, ci.Passing, lists.Has(job.WasFlaky, id)))
		}
	}
	return records, nil
}
