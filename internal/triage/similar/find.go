package similar

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Likely is the score from which a match is a likely duplicate.
const Likely = 0.5

// Shared is a cluster, a test or a job that an issue has in common with another.
type Shared struct {
	// Number is the other issue's.
	Number int
	// Kind is cluster, test or job.
	Kind, Name string
	// Ours and Theirs count all that each issue has of the kind. Uses counts the other issues that have this one.
	Ours, Theirs, Uses int
}

// sharedWeights is the similarity of two issues that share all they have of a kind, and no word.
var sharedWeights = map[string]float64{"cluster": 0.75, "test": 0.45, "job": 0.1}

// Match is an earlier issue.
type Match struct {
	Number int
	// Score is from 0 to 1, and means the same from one issue to the next.
	Score float64
	// Text is the cosine of the two texts.
	Text   float64
	Shared []Shared
}

// Find ranks the issues that came before issue, likeliest first.
func (x *Index) Find(issue Issue, shared []Shared, limit int) []Match {
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	uses := x.vocabulary.uses(issue, false)
	own, overlaps := x.vocabulary.summarise(issue, uses), x.overlaps(uses)
	sharedWith := map[int][]Shared{}
	for _, s := range shared {
		sharedWith[s.Number] = append(sharedWith[s.Number], s)
	}
	earlier := x.order[:x.countEarlier(issue)]
	recencyOf := func(i int) float64 { return recency[min(len(earlier)-1-i, len(recency)-1)] }
	similarities := make([]float64, len(earlier))
	for i, at := range earlier {
		// A text that is nearly a copy counts however old it is.
		cosine := float64(overlaps[at].cosine)
		similarities[i] = cosine * max(recencyOf(i), square(square(cosine)))
	}
	bar := barOver(similarities)
	var best []Match
	isAmongBest := func(score float64) bool { return score > 0 && (len(best) < limit || score > best[limit-1].Score) }
	for i, at := range slices.Backward(earlier) {
		e := &x.entries[at]
		// Most are too unlike to need a closer look.
		if !isAmongBest(againstBar(similarities[i], bar)) && (len(shared) == 0 || sharedWith[e.number] == nil) || e.number == issue.Number {
			continue
		}
		m := Match{Number: e.number, Text: min(float64(overlaps[at].cosine), 1), Shared: sharedWith[e.number]}
		m.Score = withShared(likeness(&own, &e.summary, overlaps[at], similarities[i], bar), m.Shared, recencyOf(i)) * closedDiscount(issue.Created, e.closed)
		if isAmongBest(m.Score) {
			place, _ := slices.BinarySearchFunc(best, m.Score, func(b Match, score float64) int { return cmp.Or(cmp.Compare(score, b.Score), -1) })
			best = slices.Insert(best, place, m)[:min(len(best)+1, limit)]
		}
	}
	return best
}

// Later numbers the issues after issue whose text is close enough that Find may take them for its likely duplicates, closest first.
func (x *Index) Later(issue Issue, limit int) (numbers []int) {
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	overlaps := x.overlaps(x.vocabulary.uses(issue, false))
	var near []Match
	for _, at := range x.order[x.countEarlier(issue):] {
		e := &x.entries[at]
		if cosine := float64(overlaps[at].cosine); cosine >= leastBar && e.number != issue.Number {
			near = append(near, Match{Number: e.number, Text: cosine})
		}
	}
	slices.SortStableFunc(near, func(a, b Match) int { return cmp.Compare(b.Text, a.Text) })
	for _, m := range near[:min(len(near), limit)] {
		numbers = append(numbers, m.Number)
	}
	return numbers
}

// overlaps compares the text that has these uses with each entry's.
func (x *Index) overlaps(uses []use) []overlap {
	overlaps := make([]overlap, len(x.entries))
	for i, value := range x.vocabulary.vector(uses) {
		if uses[i].id == unknownTerm {
			continue
		}
		postings := x.postings[uses[i].id]
		for _, p := range postings {
			overlaps[p.entry].cosine += value * p.weight
		}
		if uses[i].inTitle {
			for _, p := range postings {
				overlaps[p.entry].inTitle += value * p.weight
			}
		}
	}
	return overlaps
}

func (x *Index) countEarlier(issue Issue) int {
	earlier, _ := slices.BinarySearchFunc(x.order, issue, func(at int32, issue Issue) int { return x.compare(at, issue.Created, issue.Number) })
	return earlier
}

// withShared adds to the likeness of the texts what else two issues share, like independent probabilities.
// Each part is weighted by recency, except a cluster.
func withShared(text float64, shared []Shared, recency float64) float64 {
	distance := 1 - text
	for _, kind := range []string{"cluster", "test", "job"} {
		part := 0.0
		for _, s := range shared {
			if s.Kind == kind {
				// What dozens of issues name, such as a set-up step, says less.
				part += min(1, math.Sqrt(4/float64(s.Uses))) / math.Sqrt(float64(s.Ours*s.Theirs))
			}
		}
		if part = min(part, 1); kind != "cluster" {
			part *= recency
		}
		distance *= 1 - sharedWeights[kind]*part
	}
	return 1 - distance
}

// recency falls with the number of issues filed between two, which suits busy and quiet trackers alike.
var recency = func() (weights [10_000]float64) {
	for between := range weights {
		weights[between] = math.Pow(1+float64(between)/10, -0.17)
	}
	return weights
}()

// closedDiscount lowers the score of an issue that had long been closed, since a look-alike is then more often a new fault.
func closedDiscount(created, otherClosed time.Time) float64 {
	const longClosed, discount = 30 * 24 * 60 * 60, 0.7
	if !otherClosed.IsZero() && created.Unix()-otherClosed.Unix() > longClosed {
		return discount
	}
	return 1
}

func square(v float64) float64 { return v * v }
