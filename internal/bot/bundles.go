package bot

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/lists"
)

// Two or three breakages can begin in one build by chance. More are taken for one commit's work.
const fewestOfOneCommit = 4

// subject is what one issue is about: a cluster, or several that are one breakage.
// Its Cause sums up its parts, under the ClusterID and the error of the first.
type subject struct {
	ci.Cause
	parts []ci.Cause
}

func alone(cause ci.Cause) subject { return subject{cause, []ci.Cause{cause}} }

func (s subject) has(cluster int64) bool {
	return slices.ContainsFunc(s.parts, func(c ci.Cause) bool { return c.ClusterID == cluster })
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
	for _, s := range subjects {
		whole.parts, whole.Signatures = append(whole.parts, s.parts...), append(whole.Signatures, s.Signatures...)
		whole.Builds, whole.Owners = lists.AppendNew(whole.Builds, s.Builds...), lists.AppendNew(whole.Owners, s.Owners...)
		whole.Failures, whole.Runs, whole.Witnesses = whole.Failures+s.Failures, max(whole.Runs, s.Runs), max(whole.Witnesses, s.Witnesses)
		whole.PullsBlocked, whole.Reruns, whole.Hours = max(whole.PullsBlocked, s.PullsBlocked), max(whole.Reruns, s.Reruns), max(whole.Hours, s.Hours)
		whole.Tied = whole.Tied || s.Tied
		whole.FirstSeen, whole.LastSeen, whole.NewestCode = earlier(whole.FirstSeen, s.FirstSeen), later(whole.LastSeen, s.LastSeen), later(whole.NewestCode, s.NewestCode)
		for _, test := range s.Tests {
			if at, known := places[placeOf(test)]; known {
				whole.Tests[at].FailedRuns = min(whole.Tests[at].FailedRuns+test.FailedRuns, max(test.Runs, test.FailedRuns))
			} else {
				places[placeOf(test)], whole.Tests = len(whole.Tests), append(whole.Tests, test)
			}
		}
	}
	slices.SortStableFunc(whole.Tests, func(a, b ci.AffectedTest) int { return ci.WorseFirst(a.State, b.State) })
	slices.SortStableFunc(whole.Builds, func(a, b ci.BuildLink) int { return b.Started.Compare(a.Started) })
	whole.Runs = max(whole.Runs, len(whole.Builds))
	return whole
}

type place struct{ suite, name, job, branch string }

func placeOf(test ci.AffectedTest) place { return place{test.Suite, test.Name, test.Job, test.Branch} }

// subjectsOf bundles the errors of tests that are broken, though by no one error that deserves an issue.
func subjectsOf(causes []ci.Cause) (subjects []subject) {
	explained := map[place]bool{}
	for _, cause := range causes {
		for _, test := range cause.Tests {
			if test.State == ci.Broken && cause.Witnesses >= fewestWitnesses {
				explained[placeOf(test)] = true
			}
		}
	}
	streaks := map[string][]subject{}
	for _, cause := range causes {
		if len(cause.Signatures) > 0 && slices.ContainsFunc(cause.Tests, func(t ci.AffectedTest) bool { return t.InStreak() && !explained[placeOf(t)] }) {
			names := namesOf(cause)
			streaks[names] = append(streaks[names], alone(cause))
		} else {
			subjects = append(subjects, alone(cause))
		}
	}
	for _, errors := range streaks {
		if len(errors) > 1 {
			errors = []subject{streakOf(errors)}
		}
		subjects = append(subjects, errors...)
	}
	return subjects
}

// streakOf takes the errors of the same broken tests. Each run of the streak is a witness.
func streakOf(errors []subject) subject {
	// The oldest leads, as the next run will bring a newer one.
	slices.SortFunc(errors, func(a, b subject) int {
		return cmp.Or(a.FirstSeen.Compare(b.FirstSeen), cmp.Compare(a.ClusterID, b.ClusterID))
	})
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

// streakSignatures and commitSignature go into a bundle's marker, so that its issue also covers the clusters that come later.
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
	slices.Sort(signatures)
	return slices.Compact(signatures)
}

// commitSignature is the same for causes that broke the same jobs between the same builds. It is empty if those are not known.
func commitSignature(cause ci.Cause) string {
	ranges := map[string]bool{}
	for _, test := range cause.Tests {
		if test.State == ci.Broken && test.LastGood.Build != "" {
			ranges[fmt.Sprintf("%q", []string{test.Job, test.Branch, test.LastGood.Build, test.FirstBad.Build})] = true
		}
	}
	if len(ranges) == 0 {
		return ""
	}
	return signatureOf(slices.Sorted(maps.Keys(ranges)))
}

func signatureOf(words []string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", words))
	return fmt.Sprintf("%x", sum[:16])
}

// byCommit lists the subjects, with those that one commit seems to have broken as one, in the place of their first.
// Only those that still need an issue are bundled, though all are counted.
func (p *planner) byCommit() (subjects []subject) {
	counts, needy := map[string]int{}, map[string][]subject{}
	commits := make([]string, len(p.causes))
	for i, s := range p.causes {
		commit := commitSignature(s.Cause)
		if counts[commit]++; commit != "" && p.coverOf(s).needsIssue() && p.mutedPart(s) == "" {
			commits[i], needy[commit] = commit, append(needy[commit], s)
		}
	}
	for i, s := range p.causes {
		switch commit := commits[i]; {
		case counts[commit] < fewestOfOneCommit || len(needy[commit]) < 2:
			subjects = append(subjects, s)
		case needy[commit][0].ClusterID == s.ClusterID:
			whole := bundle(needy[commit])
			whole.Signatures = append(whole.Signatures, commit)
			subjects = append(subjects, whole)
		}
	}
	return subjects
}
