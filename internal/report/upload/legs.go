package upload

import "slices"

// Part is what one attempt of a leg has uploaded to a try of its build.
type Part struct {
	Try        int
	Leg, Shard string
	Attempt    int64
}

// RetriesAlone reports whether the CI retries the upload's leg apart from the others, so that Join decides its run.
func (u Upload) RetriesAlone() bool { return u.Leg != "" && u.ShardAttempt > 0 }

// Join keeps the legs of a build in one run, where a retry answers only for its own leg. A build
// with one leg, or with several that look alike, has a run for each try. stored is in the order of the tries.
func (u Upload) Join(stored []Part) Upload {
	if len(stored) == 0 {
		return u
	}
	try := stored[len(stored)-1].Try
	begun := slices.IndexFunc(stored, func(p Part) bool { return p.Leg == u.Leg && p.Attempt == u.ShardAttempt })
	if begun >= 0 {
		try = stored[begun].Try
	}
	var earlier []string
	others := false
	for _, p := range stored {
		switch {
		case p.Try != try:
		case p.Leg != u.Leg:
			others = true
		case p.Attempt < u.ShardAttempt && !slices.Contains(earlier, p.Shard):
			earlier = append(earlier, p.Shard)
		}
	}
	if !others || len(earlier) > 1 {
		return u
	}
	// A CI may name a shard anew when it retries it.
	if u.Run.Try = try; len(earlier) == 1 {
		u.Shard = earlier[0]
	}
	return u
}
