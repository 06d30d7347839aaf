package verdict

import (
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/util/lists"
)

const (
	// Two counts are one failure with chance in it. Two words or two places may be two failures, so those take a third.
	valuesOfAVaryingNumber, valuesOfAVaryingWord = 2, 3
	// Samples that are not sure may be faults that are each one word off, so it takes more of those.
	valuesOfUnsureSamples = 4
	// The frames further out move with every refactoring.
	comparedFrames = 2
)

// Sample is a known failure to compare another with.
type Sample struct {
	*cluster.Symptom
	// Sure means that it cannot have been one change's own fault. Mute means that nothing is to be learnt from it.
	Sure, Mute bool
}

// Same reports which samples are the same failure as a suspect. What has varied among the samples
// that are like it may vary, and what never has must match.
func Same(suspect *cluster.Symptom, samples []Sample) []bool {
	diffs, bySymptom := make([]*diff, len(samples)), map[uint64]*diff{}
	for i, sample := range samples {
		if _, known := bySymptom[sample.Hash]; !known {
			bySymptom[sample.Hash] = compare(suspect, sample.Symptom)
		}
		diffs[i] = bySymptom[sample.Hash]
	}
	// A failure in another place teaches nothing of this one's text, so places are compared first.
	keepAllowed(samples, diffs, func(d *diff) []edit { return d.place })
	keepAllowed(samples, diffs, func(d *diff) []edit { return d.text })
	same := make([]bool, len(samples))
	for i, d := range diffs {
		same[i] = d != nil
	}
	return same
}

// keepAllowed sets to nil each diff with an edit in a slot that has not varied among them.
func keepAllowed(samples []Sample, diffs []*diff, edits func(*diff) []edit) {
	var sure, all variety
	for i, d := range diffs {
		if d != nil && !samples[i].Mute {
			if all.add(edits(d)); samples[i].Sure {
				sure.add(edits(d))
			}
		}
	}
	mustMatch := func(e edit) bool {
		needed := valuesOfAVaryingWord
		if e.numeric {
			needed = valuesOfAVaryingNumber
		}
		return sure.values(e) < needed && all.values(e) < valuesOfUnsureSamples
	}
	for i, d := range diffs {
		if d != nil && slices.ContainsFunc(edits(d), mustMatch) {
			diffs[i] = nil
		}
	}
}

// slot is a token of the suspect's text, the gap before one, or one of its frames.
type slot struct {
	at   int
	kind slotKind
}

type slotKind uint8

const (
	tokenSlot slotKind = iota
	gapSlot
	frameSlot
)

// edit is what a sample has in place of one slot of the suspect.
type edit struct {
	slot
	value string
	// ofNumber means that the value is a number, and numeric that the suspect's is too.
	ofNumber, numeric bool
	// growth is how many more tokens the sample has around it.
	growth int
}

// diff is how a sample differs from the suspect.
type diff struct{ place, text []edit }

// compare returns nil if the two share less than half of their words.
func compare(suspect, sample *cluster.Symptom) *diff {
	d := &diff{}
	for i := range comparedFrames {
		if own, other := frameAt(suspect, i), frameAt(sample, i); own != other {
			d.place = append(d.place, edit{slot: slot{i, frameSlot}, value: other})
		}
	}
	differing := 0
	for _, h := range hunks(suspect.Text, sample.Text) {
		own, other := suspect.Text[h.from:h.to], sample.Text[h.otherFrom:h.otherTo]
		differing += wordsIn(own) + wordsIn(other)
		if len(own) == 0 {
			d.text = append(d.text, edit{slot: slot{h.from, gapSlot}, value: textOf(other), growth: len(other)})
		}
		for i, token := range own {
			e := edit{slot: slot{h.from + i, tokenSlot}, value: textOf(other), growth: len(other) - len(own)}
			if e.growth == 0 {
				e.value, e.ofNumber = other[i].Text, other[i].Kind == cluster.Number
				e.numeric = e.ofNumber && token.Kind == cluster.Number
			}
			d.text = append(d.text, e)
		}
	}
	if 2*differing > wordsIn(suspect.Text)+wordsIn(sample.Text) {
		return nil
	}
	return d
}

func resembles(a, b *cluster.Symptom) bool { return compare(a, b) != nil }

func frameAt(s *cluster.Symptom, i int) string {
	if i < len(s.Place) {
		return s.Place[i]
	}
	return ""
}

func wordsIn(tokens []cluster.Token) (n int) {
	for _, token := range tokens {
		if token.Kind == cluster.Word {
			n++
		}
	}
	return n
}

func textOf(tokens []cluster.Token) string {
	texts := lists.Map(tokens, func(token cluster.Token) string { return token.Text })
	return strings.Join(texts, " ")
}

// variety is what some samples have in each slot where any of them differs from the suspect.
type variety struct {
	samples int
	// edited counts the samples that differ from the suspect in a slot, and ways holds an edit for each value that they have there.
	edited map[slot]int
	ways   map[slot]map[string]edit
}

func (v *variety) add(edits []edit) {
	if v.samples++; v.ways == nil {
		v.edited, v.ways = map[slot]int{}, map[slot]map[string]edit{}
	}
	for _, e := range edits {
		if v.edited[e.slot]++; v.ways[e.slot] == nil {
			v.ways[e.slot] = map[string]edit{}
		}
		v.ways[e.slot][e.value] = e
	}
}

// values counts those that the samples have had in an edit's slot. It is 0 if they have not varied in the way
// that the edit needs: "got nil" is no value of a count, and an added word none of a name.
func (v *variety) values(e edit) int {
	values, numbers, lengthVaries := len(v.ways[e.slot]), 0, e.growth == 0
	for _, way := range v.ways[e.slot] {
		if lengthVaries = lengthVaries || way.growth != e.growth; way.ofNumber {
			numbers++
		}
	}
	asSuspect := 0
	if v.edited[e.slot] < v.samples {
		asSuspect, lengthVaries = 1, true
	}
	switch {
	case e.numeric:
		return numbers + asSuspect
	case !lengthVaries, numbers == values && asSuspect == 0:
		return 0
	}
	return values + asSuspect
}

// hunk is a range of one text and the range of another that stands in its place.
type hunk struct{ from, to, otherFrom, otherTo int }

// hunks aligns two texts by their longest common subsequence. Any number is aligned with any other,
// so that "got 2, want 3" and "got 3, want 4" differ in two numbers and not in the words between.
func hunks(a, b []cluster.Token) (found []hunk) {
	aligns := func(i, j int) bool { return a[i] == b[j] || a[i].Kind == cluster.Number && b[j].Kind == cluster.Number }
	start, endA, endB := 0, len(a), len(b)
	for start < endA && start < endB && aligns(start, start) {
		start++
	}
	for endA > start && endB > start && aligns(endA-1, endB-1) {
		endA, endB = endA-1, endB-1
	}
	// common holds, for each pair of places between those ends, how many tokens align from there on.
	width := endB - start + 1
	common := make([]uint16, (endA-start+1)*width)
	cell := func(i, j int) *uint16 { return &common[(i-start)*width+j-start] }
	for i := endA - 1; i >= start; i-- {
		for j := endB - 1; j >= start; j-- {
			if aligns(i, j) {
				*cell(i, j) = *cell(i+1, j+1) + 1
			} else {
				*cell(i, j) = max(*cell(i+1, j), *cell(i, j+1))
			}
		}
	}
	for i, j := 0, 0; i < len(a) || j < len(b); {
		h := hunk{from: i, otherFrom: j}
		for i >= start && (i < endA || j < endB) && (i == endA || j == endB || !aligns(i, j)) {
			if j == endB || i < endA && *cell(i+1, j) >= *cell(i, j+1) {
				i++
			} else {
				j++
			}
		}
		if i == h.from && j == h.otherFrom {
			if i, j = i+1, j+1; a[i-1] == b[j-1] {
				continue
			}
		}
		h.to, h.otherTo = i, j
		found = append(found, h)
	}
	return found
}
