package factor

import "github.com/flakeline/flakeline/internal/util/lists"

// A run with this many other failed tests is a bad one for all.
const crowded = 5

// otherTests finds the tests that fail when the cluster does. Crowded runs are compared only with each other, since any two tests meet in those.
func otherTests(h History) []Factor {
	failures := map[int32]int{}
	for _, run := range h.Runs {
		for _, test := range run.Others {
			failures[test] += one(run.Failed)
		}
	}
	found := strongest(failures, maxChance, func(test int32) (trials []trial) {
		for i, run := range h.Runs {
			has, stratum := lists.Has(run.Others, test), int64(run.History)<<8
			for others := len(run.Others) - one(has); others >= crowded; others /= 2 {
				stratum++
			}
			if has || h.Ran(test, i) {
				trials = append(trials, trial{stratum, has, run.Failed})
			}
		}
		return trials
	})
	return lists.Map(found, func(t tried[int32]) Factor {
		return Factor{Kind: OtherTest, Value: h.Name(t.value), Test: t.value, Counts: t.Counts}
	})
}
