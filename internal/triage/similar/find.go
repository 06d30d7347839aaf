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

// Find ranks the issues that came before issue, likeliest first. MinScore is below 1.
func (x *Index) Find(issue Issue, shared []Shared, limit int, minScore float64) []Match {
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	uses := x.vocabulary.uses(issue, false)
	own, values := x.vocabulary.summarise(issue, uses), x.vocabulary.vector(uses)
	cosines := x.cosines(uses, values)
	sharedWith := map[int][]Shared{}
	for _, s := range shared {
		sharedWith[s.Number] = append(sharedWith[s.Number], s)
	}
	earlier := x.order[:x.countEarlier(issue)]
	recencyOf := func(i int) float64 { return recency[min(len(earlier)-1-i, len(recency)-1)] }
	similarityOf := func(i int) float64 {
		// A text that is nearly a copy counts however old it is.
		cosine := float64(cosines[earlier[i]])
		return cosine * max(recencyOf(i), square(square(cosine)))
	}
	// Nearly all are too unlike to matter, which the cosine alone shows, as the similarity is no higher.
	var closest crowd
	for i, at := range earlier {
		if float64(cosines[at]) > closest[0] {
			closest.add(similarityOf(i))
		}
	}
	bar := closest.bar()
	tooUnlike := float32(0.99 * bar * math.Sqrt(minScore/(1-minScore)))
	var best []Match
	isAmongBest := func(score float64) bool {
		return score > 0 && score >= minScore && (len(best) < limit || score > best[limit-1].Score)
	}
	for i, at := range slices.Backward(earlier) {
		e := &x.entries[at]
		mayBeAmongBest := cosines[at] > tooUnlike && isAmongBest(againstBar(similarityOf(i), bar))
		if !mayBeAmongBest && (len(shared) == 0 || sharedWith[e.number] == nil) || e.number == issue.Number {
			continue
		}
		m := Match{Number: e.number, Text: min(float64(cosines[at]), 1), Shared: sharedWith[e.number]}
		o := overlap{cosines[at], x.inTitle(uses, values, at)}
		m.Score = withShared(likeness(&own, &e.summary, o, similarityOf(i), bar), m.Shared, recencyOf(i)) * closedDiscount(issue.Created, e.closed)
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
	uses := x.vocabulary.uses(issue, false)
	cosines := x.cosines(uses, x.vocabulary.vector(uses))
	var near []Match
	for _, at := range x.order[x.countEarlier(issue):] {
		e := &x.entries[at]
		if cosine := float64(cosines[at]); cosine >= leastBar && e.number != issue.Number {
			near = append(near, Match{Number: e.number, Text: cosine})
		}
	}
	slices.SortStableFunc(near, func(a, b Match) int { return cmp.Compare(b.Text, a.Text) })
	for _, m := range near[:min(len(near), limit)] {
		numbers = append(numbers, m.Number)
	}
	return numbers
}

// cosines compares a text with each entry's.
func (x *Index) cosines(uses []use, values []float32) []float32 {
	cosines := make([]float32, len(x.entries))
	for i, value := range values {
		if uses[i].id != unknownTerm {
			for _, p := range x.postings[uses[i].id] {
				cosines[p.entry] += value * p.weight
			}
		}
	}
	return cosines
}

// inTitle is the part of a text's cosine with one entry that comes from the words of its title.
func (x *Index) inTitle(uses []use, values []float32, entry int32) (sum float32) {
	for i, u := range uses {
		if !u.inTitle || u.id == unknownTerm {
			continue
		}
		postings := x.postings[u.id]
		if at, found := slices.BinarySearchFunc(postings, entry, func(p posting, entry int32) int { return int(p.entry - entry) }); found {
			sum += values[i] * postings[at].weight
		}
	}
	return sum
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
