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
	products, length := x.products(issue)
	sharedWith := map[int][]Shared{}
	for _, s := range shared {
		sharedWith[s.Number] = append(sharedWith[s.Number], s)
	}
	earlier := x.countEarlier(issue)
	var best []Match
	for between := range earlier {
		at := x.order[earlier-1-between]
		e := &x.entries[at]
		m := Match{Number: e.number, Shared: sharedWith[e.number]}
		if products[at] > 0 {
			m.Text = min(float64(products[at])/(length*e.length), 1)
		}
		m.Score = similarity(m.Text, m.Shared, recency[min(between, len(recency)-1)]) * closedDiscount(issue.Created, e.closed)
		if m.Score > 0 && e.number != issue.Number && (len(best) < limit || m.Score > best[limit-1].Score) {
			place, _ := slices.BinarySearchFunc(best, m.Score, func(b Match, score float64) int { return cmp.Or(cmp.Compare(score, b.Score), -1) })
			best = slices.Insert(best, place, m)[:min(len(best)+1, limit)]
		}
	}
	for i := range best {
		best[i].Score = calibrated(best[i].Score)
	}
	return best
}

// Later numbers the issues after issue whose text is close enough that Find may take them for its likely duplicates, closest first.
func (x *Index) Later(issue Issue, limit int) (numbers []int) {
	const closeEnough = 0.3
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	products, length := x.products(issue)
	var near []Match
	for _, at := range x.order[x.countEarlier(issue):] {
		e := &x.entries[at]
		if cosine := float64(products[at]) / (length * e.length); cosine >= closeEnough && e.number != issue.Number {
			near = append(near, Match{Number: e.number, Text: cosine})
		}
	}
	slices.SortStableFunc(near, func(a, b Match) int { return cmp.Compare(b.Text, a.Text) })
	for _, m := range near[:min(len(near), limit)] {
		numbers = append(numbers, m.Number)
	}
	return numbers
}

// products has the dot product of an issue's text with each entry's, and the length of its own.
func (x *Index) products(issue Issue) (products []float32, length float64) {
	weighed := new(weigher).weigh(x, issue)
	products = make([]float32, len(x.entries))
	for _, term := range weighed {
		list := x.postings[term.key]
		weight := float32(term.weight() * square(x.idf(len(list))))
		for _, p := range list {
			products[p.entry] += weight * p.weight
		}
	}
	return products, x.length(weighed)
}

func (x *Index) countEarlier(issue Issue) int {
	earlier, _ := slices.BinarySearchFunc(x.order, issue, func(at int32, issue Issue) int { return x.compare(at, issue.Created, issue.Number) })
	return earlier
}

// similarity combines the evidence like independent probabilities. Each part is weighted by recency,
// except a shared cluster and a text that is nearly a copy.
func similarity(text float64, shared []Shared, recency float64) float64 {
	text *= max(recency, square(square(text)))
	if len(shared) == 0 {
		return text
	}
	distance := 1 - text
	for _, kind := range []string{"cluster", "test", "job"} {
		overlap := 0.0
		for _, s := range shared {
			if s.Kind == kind {
				// What dozens of issues name, such as a set-up step, says less.
				overlap += min(1, math.Sqrt(4/float64(s.Uses))) / math.Sqrt(float64(s.Ours*s.Theirs))
			}
		}
		if overlap = min(overlap, 1); kind != "cluster" {
			overlap *= recency
		}
		distance *= 1 - sharedWeights[kind]*overlap
	}
	return 1 - distance
}

// recency falls with the number of issues filed between two, which suits busy and quiet trackers alike.
var recency = func() (weights [2000]float64) {
	for between := range weights {
		weights[between] = math.Pow(1+float64(between)/6, -0.15)
	}
	return weights
}()

// closedDiscount lowers the score of an issue that had long been closed, since a look-alike is then more often a new fault.
func closedDiscount(created, otherClosed time.Time) float64 {
	const longClosed, discount = 30 * 24 * 60 * 60, 0.8
	if !otherClosed.IsZero() && created.Unix()-otherClosed.Unix() > longClosed {
		return discount
	}
	return 1
}

// calibrated spreads weighed similarity over 0 to 1, with Likely at the midpoint.
func calibrated(weighed float64) float64 {
	const midpoint, steepness = 0.5, 3
	odds := math.Pow(weighed/midpoint, steepness)
	return odds / (1 + odds)
}
