package bot

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// subject is what one issue is about: a cluster, a broken test's several errors, or a group of those.
// Its Cause sums up its parts, under the ClusterID and the error of the first.
type subject struct {
	ci.Cause
	parts []ci.Cause
	// isGroup means that only their history joins its parts.
	isGroup bool
}

func alone(cause ci.Cause) subject { return subject{Cause: cause, parts: []ci.Cause{cause}} }

func (s subject) isSeveral() bool { return len(s.parts) > 1 }

func (s subject) has(cluster int64) bool {
	return slices.ContainsFunc(s.parts, func(c ci.Cause) bool { return c.ClusterID == cluster })
}

func (s subject) clusters() []int64 {
	return lists.Map(s.parts, func(c ci.Cause) int64 { return c.ClusterID })
}

func (s subject) isAmong(clusters []int64) bool { return slices.ContainsFunc(clusters, s.has) }

// bundle makes one subject of several.
func bundle(subjects []subject) subject {
	if len(subjects) == 1 {
		return subjects[0]
	}
	whole := subject{Cause: subjects[0].Cause}
	whole.Signatures, whole.Tests, whole.Builds, whole.Owners, whole.Failures = nil, nil, nil, nil, 0
	places := map[place]int{}
	var runIDs []int64
	for _, s := range subjects {
		all, own := whole.Seen(), s.Seen()
		whole.Cluster = ci.Seen{Runs: max(all.Runs, own.Runs), First: earlier(all.First, own.First), Last: later(all.Last, own.Last)}
		whole.parts, whole.Signatures = append(whole.parts, s.parts...), append(whole.Signatures, s.Signatures...)
		whole.Builds, whole.Owners = lists.AppendNew(whole.Builds, s.Builds...), lists.AppendNew(whole.Owners, s.Owners...)
		whole.Failures, whole.Runs, whole.Witnesses = whole.Failures+s.Failures, max(whole.Runs, s.Runs), max(whole.Witnesses, s.Witnesses)
		whole.PullsBlocked, whole.Reruns, whole.Hours = max(whole.PullsBlocked, s.PullsBlocked), max(whole.Reruns, s.Reruns), max(whole.Hours, s.Hours)
		whole.Tied, runIDs = whole.Tied || s.Tied, append(runIDs, s.RunIDs...)
		whole.FirstSeen, whole.LastSeen, whole.NewestCode = earlier(whole.FirstSeen, s.FirstSeen), later(whole.LastSeen, s.LastSeen), later(whole.NewestCode, s.NewestCode)
		for _, test := range s.Tests {
			if at, known := places[placeOf(test)]; known {
				addFailures(&whole.Tests[at], test)
			} else {
				places[placeOf(test)], whole.Tests = len(whole.Tests), append(whole.Tests, test)
			}
		}
	}
	slices.SortStableFunc(whole.Tests, func(a, b ci.AffectedTest) int { return ci.WorseFirst(a.State, b.State) })
	slices.SortStableFunc(whole.Builds, func(a, b ci.BuildLink) int { return b.Started.Compare(a.Started) })
	whole.RunIDs = lists.SortedSet(runIDs)
	whole.Runs, whole.Cluster.Runs = max(whole.Runs, len(whole.Builds)), max(whole.Cluster.Runs, len(whole.Builds), len(whole.RunIDs))
	return whole
}

// addFailures adds to a test its failures by another cause. A run that shows both counts once.
func addFailures(test *ci.AffectedTest, other ci.AffectedTest) {
	all := lists.SortedSet(slices.Concat(test.FailedIn, other.FailedIn))
	shared := len(test.FailedIn) + len(other.FailedIn) - len(all)
	test.FailedIn, test.FailedRuns = all, test.FailedRuns+other.FailedRuns-shared
	test.RetriedRuns = max(test.RetriedRuns, other.RetriedRuns, test.RetriedRuns+other.RetriedRuns-shared)
}

// apartFromMuted takes the muted errors out of a subject, so that they do not silence the others.
// If a muted one has taken the place of all the others, nothing is left to file, and the subject stays whole.
func apartFromMuted(s subject, isMuted func(ci.Cause) bool) []subject {
	var muted, others []ci.Cause
	for _, part := range s.parts {
		if isMuted(part) {
			muted = append(muted, part)
		} else {
			others = append(others, part)
		}
	}
	goesOn := func(c ci.Cause) bool {
		return !slices.ContainsFunc(muted, func(m ci.Cause) bool { return m.FirstSeen.After(c.LastSeen) && hitsAllOf(m, c) })
	}
	if len(muted) == 0 || !slices.ContainsFunc(others, goesOn) {
		return []subject{s}
	}
	return append(subjectsOf(others), lists.Map(muted, alone)...)
}

// hitsAllOf reports whether a cause hits each of another's tests, in the same job.
func hitsAllOf(cause, other ci.Cause) bool {
	hit := lists.ByKey(cause.Tests, placeOf)
	return !slices.ContainsFunc(other.Tests, func(t ci.AffectedTest) bool { _, found := hit[placeOf(t)]; return !found })
}

type place struct{ suite, name, origin, job, branch string }

func placeOf(test ci.AffectedTest) place {
	return place{test.Suite, test.Name, test.Origin, test.Job, test.Branch}
}

// subjectsOf gives a broken test one subject, however many errors it fails with. An error that also keeps
// other tests broken or flaky stays apart.
func subjectsOf(causes []ci.Cause) (subjects []subject) {
	var streaks [][]subject
	// streakOfTest has the place in streaks of each broken test, by its name.
	streakOfTest := map[string]int{}
	// constant has the place in subjects of the tests that fail in every run, and yet pass too.
	constant := map[string]int{}
	widths := make(map[int64]int, len(causes))
	for _, cause := range causes {
		widths[cause.ClusterID] = len(distinct(cause.Tests, testName))
	}
	for _, cause := range widestFirst(causes, widths) {
		broken := brokenNames(cause)
		unclaimed := slices.DeleteFunc(slices.Clone(broken), func(name string) bool { _, claimed := streakOfTest[name]; return claimed })
		onlyBroken := len(broken) == widths[cause.ClusterID]
		switch {
		case len(cause.Signatures) == 0 || len(broken) == 0 && !failsEveryRun(cause):
			subjects = append(subjects, alone(cause))
		case len(broken) == 0:
			if at, known := constant[namesOf(cause)]; known {
				subjects[at] = bundle([]subject{subjects[at], alone(cause)})
			} else {
				constant[namesOf(cause)], subjects = len(subjects), append(subjects, alone(cause))
			}
		case onlyBroken && len(unclaimed) == 0:
			at := streakOfTest[broken[0]]
			streaks[at] = append(streaks[at], alone(cause))
		case onlyBroken || cause.State == ci.Broken && len(unclaimed) > 0:
			for _, name := range unclaimed {
				streakOfTest[name] = len(streaks)
			}
			streaks = append(streaks, []subject{alone(cause)})
		default:
			// It is a flake of the other tests.
			cause.Tests = slices.DeleteFunc(slices.Clone(cause.Tests), func(t ci.AffectedTest) bool { return slices.Contains(broken, testName(t)) })
			cause.State = ci.Flaky
			subjects = append(subjects, alone(cause))
		}
	}
	for _, errors := range streaks {
		if len(errors) == 1 && errors[0].State == ci.Broken {
			subjects = append(subjects, errors[0])
		} else {
			subjects = append(subjects, streakOf(errors))
		}
	}
	return subjects
}

// brokenNames lists the tests that a cause hits while they are broken, by whichever cause.
func brokenNames(cause ci.Cause) []string {
	var names []string
	for i := range cause.Tests {
		if cause.Tests[i].InStreak() {
			names = append(names, testName(cause.Tests[i]))
		}
	}
	return lists.SortedSet(names)
}

// widestFirst puts first the causes that are breakages by themselves, and of those the ones that hit the most tests.
func widestFirst(causes []ci.Cause, widths map[int64]int) []ci.Cause {
	return slices.SortedFunc(slices.Values(causes), func(a, b ci.Cause) int {
		return cmp.Or(leadsFirst(a, b), widths[b.ClusterID]-widths[a.ClusterID], a.FirstSeen.Compare(b.FirstSeen), cmp.Compare(a.ClusterID, b.ClusterID))
	})
}

// leadsFirst prefers an error that has by itself kept a test broken.
func leadsFirst(a, b ci.Cause) int {
	rank := func(c ci.Cause) int {
		if c.State == ci.Broken && c.Witnesses >= ci.EnoughWitnesses {
			return 0
		}
		return 1
	}
	return rank(a) - rank(b)
}

// streakOf takes the errors of the same broken tests, of which the first leads. Each run of the streak is a witness.
func streakOf(errors []subject) subject {
	// A bundle of one shares these with its cause.
	errors[0].Tests, errors[0].Signatures = slices.Clone(errors[0].Tests), slices.Clone(errors[0].Signatures)
	whole := bundle(errors)
	for i, test := range whole.Tests {
		if test.InStreak() {
			whole.Tests[i].State, whole.Tests[i].LastGood, whole.Tests[i].FirstBad = ci.Broken, test.Streak.LastGood, test.Streak.FirstBad
		}
	}
	slices.SortStableFunc(whole.Tests, func(a, b ci.AffectedTest) int { return ci.WorseFirst(a.State, b.State) })
	whole.State, whole.Witnesses = ci.Broken, max(whole.Witnesses, len(whole.Builds))
	whole.Signatures = append(whole.Signatures, streakSignatures(whole.Cause)...)
	return whole
}

func namesOf(cause ci.Cause) string {
	return fmt.Sprintf("%q", slices.Sorted(maps.Keys(distinct(cause.Tests, testName))))
}

// streakSignatures go into a bundle's marker, so that its issue also covers the clusters that come later.
func streakSignatures(cause ci.Cause) (signatures []string) {
	if !slices.ContainsFunc(cause.Tests, ci.AffectedTest.InStreak) {
		return nil
	}
	names := signatureOf([]string{namesOf(cause)})
	for _, test := range cause.Tests {
		if test.InStreak() {
			signatures = append(signatures, signatureOf([]string{"streak", names, test.Job, test.Branch, test.Streak.FirstBad.Build}))
		}
	}
	return lists.SortedSet(signatures)
}

func signatureOf(words []string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", words))
	return fmt.Sprintf("%x", sum[:16])
}
