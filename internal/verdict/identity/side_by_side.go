package identity

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// steady gives the sightings of each value in a repository. It leaves out a file that is named only with failures, by
// jobs that otherwise name another: some tools give the place of the failure there.
func (s splitter) steady(members []Member, values []string, repo string, t trait) map[string][]*Sighting {
	seen, passed, passedIn := map[string][]*Sighting{}, map[string]bool{}, map[int32]bool{}
	for i, m := range members {
		if values[i] == "" || m.Repo != "" && m.Repo != repo {
			continue
		}
		seen[values[i]] = append(seen[values[i]], s.seen[m.ID]...)
		for _, sighting := range s.seen[m.ID] {
			if !slices.Contains(sighting.Failed, m.TestID) {
				passed[values[i]], passedIn[sighting.History] = true, true
			}
		}
	}
	maps.DeleteFunc(seen, func(value string, sightings []*Sighting) bool {
		return t == byFile && !passed[value] && slices.ContainsFunc(sightings, func(s *Sighting) bool { return passedIn[s.History] })
	})
	return seen
}

// inOneRun finds the values that one run showed beside another. Formats word suites and tags differently, so those count
// only within a format.
func inOneRun(seen map[string][]*Sighting, t trait) map[string]bool {
	type showing struct {
		run    int64
		format string
	}
	apart, shown := map[string]bool{}, map[showing]string{}
	for value, sightings := range seen {
		for _, sighting := range sightings {
			key := showing{run: sighting.Run}
			if t >= bySuites {
				key.format = sighting.Format
			}
			if other, found := shown[key]; found && other != value {
				apart[value], apart[other] = true, true
			}
			shown[key] = value
		}
	}
	return apart
}

// takingTurns finds the values of which one came back after another, or ran on the same code. A rename does neither.
// Changes under test show nothing, as each is made from another commit.
func takingTurns(seen map[string][]*Sighting, t trait) map[string]bool {
	type line struct {
		history int32
		branch  string
	}
	type moment struct {
		line
		code string
	}
	momentOf := func(s *Sighting) moment {
		if t <= byFile {
			return moment{line{branch: s.Branch}, cmp.Or(s.Commit, s.Code)}
		}
		return moment{line{history: s.History}, s.Code}
	}
	// A slow job or a re-run tests old code late, so code is placed by its first run.
	began := map[moment]time.Time{}
	for _, sightings := range seen {
		for _, s := range sightings {
			if at, known := began[momentOf(s)]; !s.OnChange && (!known || s.Started.Before(at)) {
				began[momentOf(s)] = s.Started
			}
		}
	}
	spans := map[line]map[string]span{}
	for value, sightings := range seen {
		for _, s := range sightings {
			if m := momentOf(s); !s.OnChange {
				if spans[m.line] == nil {
					spans[m.line] = map[string]span{}
				}
				spans[m.line][value] = spans[m.line][value].with(began[m])
			}
		}
	}
	apart := map[string]bool{}
	for _, byValue := range spans {
		for a, spanA := range byValue {
			for b, spanB := range byValue {
				if a < b && spanA.overlaps(spanB) && !t.alike(a, b) {
					apart[a], apart[b] = true, true
				}
			}
		}
	}
	return apart
}

type span struct{ from, to time.Time }

func (s span) with(at time.Time) span {
	if s.from.IsZero() || at.Before(s.from) {
		s.from = at
	}
	if at.After(s.to) {
		s.to = at
	}
	return s
}

func (s span) overlaps(other span) bool { return !s.from.After(other.to) && !other.from.After(s.to) }

// alike reports whether two values may differ only by the machine, working folder or shard that ran the test.
func (t trait) alike(a, b string) bool {
	switch {
	case t == bySuites:
		return number.ReplaceAllString(a, "") == number.ReplaceAllString(b, "")
	case t == byFile && (ci.IsAbsolute(a) || ci.IsAbsolute(b)):
		return path.Base(a) == path.Base(b)
	case t == byFile:
		return strings.HasSuffix(a, "/"+b) || strings.HasSuffix(b, "/"+a)
	}
	return false
}
