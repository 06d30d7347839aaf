package verdict

// A failed run that stopped early does not say what it left out. So many runs before it are asked instead.
const maxRunsToRecall = 30

// UnprovenPasses returns the runs that imply a pass of a test, but may have skipped or deselected it instead:
// since it failed, each has left out more tests of its suite than were left out then. Skips that were always
// there hold back no pass. Runs are oldest first, failed are sorted places, and at says whether a run names the test.
func UnprovenPasses(test Test, failed []int, runs int, at func(place int) (_ Coverage, named bool)) (unproven []int) {
	for k, failure := range failed {
		next, usual := runs, -1
		if k+1 < len(failed) {
			next = failed[k+1]
		}
		for i := failure + 1; i < next; i++ {
			run, named := at(i)
			if named {
				break
			}
			if !run.Implies(test) {
				continue
			}
			leftOut := run.Shown.LeftOut(test.Suite)
			if leftOut > 0 && usual < 0 {
				usual = usuallyLeftOut(test, failure, at)
			}
			if test.Setup || test.JobLevel || leftOut <= max(0, usual) {
				break
			}
			unproven = append(unproven, i)
		}
	}
	return unproven
}

func usuallyLeftOut(test Test, failure int, at func(int) (Coverage, bool)) int {
	for i := failure; i >= max(0, failure-maxRunsToRecall); i-- {
		if run, _ := at(i); run.Shown.Cover(test.Suite) {
			return run.Shown.LeftOut(test.Suite)
		}
	}
	return 0
}
