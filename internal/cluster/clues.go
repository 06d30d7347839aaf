package cluster

import "math"

// clue is one sign that two failures have one cause.
type clue int

const (
	likeMessage clue = iota
	likeTopic
	sameLines
	otherLines
	sameSite
	sameStatement
	sameName
	neighbours
	clueCount
)

// clues holds how strongly a pair shows each clue, in percent.
type clues [clueCount]int

// weights are those of a logistic regression, in hundredths. They are integers, so that every processor agrees.
type weights struct {
	bias int
	of   [clueCount]int
}

// fitted is what TestFit prints for the sets that docs/clustering.md names. A change needs a new Version.
var fitted = weights{-459, [...]int{
	likeMessage: 211, likeTopic: 422, sameLines: 179, otherLines: -322, sameSite: 53,
	sameStatement: 335, sameName: 357, neighbours: 222,
}}

func (w *weights) score(c *clues) int {
	sum := 0
	for i, percent := range c {
		sum += w.of[i] * percent
	}
	return w.bias + sum/100
}

const (
	// neighbourLines is a screen of code. Tests of one feature are written next to each other.
	neighbourLines = 60
	// driftLines is how far a few edits move a line.
	driftLines = 20
)

func (p *pair) clues() clues {
	a, b := p.a, p.b
	c := clues{
		likeMessage: p.words * p.words / 100, // half the words in common is little
		likeTopic:   overlap(a.part(topicWords), b.part(topicWords)),
		sameLines:   p.lines.same,
		otherLines:  p.lines.other,
		sameSite:    bonus(100, shared(a.site, b.site)),
	}
	if a.family == b.family {
		c[sameStatement] = bonus(100, p.isOneStatement())
		return c
	}
	likeNames := overlap(a.part(nameWords), b.part(nameWords)) > 0
	c[sameName] = bonus(100, likeNames && shared(a.function, b.function))
	isClose := shared(a.file, b.file) && a.testLine != 0 && b.testLine != 0 && distance(a.testLine, b.testLine) < neighbourLines
	// Any two tests of a small class are close, so generic text needs one more link.
	c[neighbours] = bonus(100, isClose && (likeNames || p.lines.same > 0 || !a.generic && !b.generic))
	return c
}

// lineOverlap compares the lines of two stacks.
type lineOverlap struct {
	// same is the percentage of places that both have. other is that of places whose function both have, at another line.
	same, other int
	// farApart means that they share a function or a file, and no line in it comes close.
	farApart bool
}

// A place is a term with 16 bits of a function's hash above a line's number.
func newPlace(function uint32, line int) term { return term(function<<16) | term(line&0xffff) }

func compareLines(a, b []term) lineOverlap {
	same, other, anyClose := 0, 0, false
	for _, p := range a {
		nearest := uint32(math.MaxUint32)
		for _, q := range b {
			if p>>16 == q>>16 {
				nearest = min(nearest, distance(uint32(p), uint32(q)))
			}
		}
		if nearest == 0 {
			same++
		} else if nearest != math.MaxUint32 {
			other++
		}
		anyClose = anyClose || nearest <= driftLines
	}
	places := max(1, len(a)+len(b))
	return lineOverlap{200 * same / places, min(100, 200*other/places), other > 0 && !anyClose}
}

func distance(a, b uint32) uint32 { return max(a, b) - min(a, b) }
