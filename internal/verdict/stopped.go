package verdict

const (
	// It takes this many runs to know that a test belongs to a job, and this many to miss it.
	minRunsToBelong, minMissed = 8, 3
	// A job has thousands of tests, each of which gets this chance of a false alarm.
	absentByChance = 1e-6
)

// Presence is where a test stands among a job's complete runs, numbered from 0.
type Presence struct {
	// It was executed in Runs of those from First to Last.
	First, Last, Runs int
}

// Stopped reports whether a test has left a job that has had so many runs. One that a job picks at
// random must be absent for longer. A failed run may have been cut short, so a green one must lack it.
func (p Presence) Stopped(runs, lastGreen int) bool {
	missed, span := runs-1-p.Last, p.Last-p.First+1
	if p.Runs < minRunsToBelong || missed < minMissed || lastGreen <= p.Last {
		return false
	}
	if p.Runs == p.Last+1 {
		return true
	}
	// A test that began lately may just have had a lucky streak, so the runs before it count, up to as many again.
	absent := span - p.Runs + min(p.First, span)
	// Each further absence makes the next likelier, as the test's own rate is only estimated.
	chance := 1.0
	for i := 0; i < missed && chance >= absentByChance; i++ {
		chance *= float64(absent+i+1) / float64(absent+i+p.Runs+2)
	}
	return chance < absentByChance
}
