package pasted

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Mention is a test that a text names.
type Mention struct {
	Test int32
	// Exact means that the name is whole, and that nothing beside it speaks of another test.
	Exact bool
	// Leads means that only a runner's marks stand before it in the text, and Alone that nothing else follows either.
	Leads, Alone bool

	status role
}

const (
	// Qualifiers are looked for among so many words on each side of a name, and its status among so many past those.
	qualifierReach, statusReach = 40, 4
	// A text that repeats a name which thousands of tests have is read up to this many comparisons.
	maxComparisons = 2_000_000
)

// In lists the tests that a text names: those that it says have failed first, and then in its order.
// If it names any others, those that it says have passed are left out.
func (n *Names) In(text string) []Mention {
	r := reading{Names: n, text: text, words: wordsOf(text), qualifiers: map[int32]qualifiers{}}
	all, untagged := make([]int, len(r.words)), []int{}
	for at, w := range r.words {
		if all[at] = at; !w.tag {
			untagged = append(untagged, at)
		}
	}
	// Tags may stand within a name, and a whole name may stand in brackets.
	r.scan(untagged, false)
	r.scan(all, true)
	var mentions []Mention
	places := map[int32]int{}
	for _, found := range r.found {
		at, known := places[found.Test]
		if !known {
			places[found.Test], mentions = len(mentions), append(mentions, found.Mention)
			continue
		}
		mentions[at].Exact, mentions[at].status = mentions[at].Exact || found.Exact, max(mentions[at].status, found.status)
	}
	if slices.ContainsFunc(mentions, func(m Mention) bool { return m.status != passed }) {
		mentions = slices.DeleteFunc(mentions, func(m Mention) bool { return m.status == passed })
	}
	slices.SortStableFunc(mentions, func(a, b Mention) int { return cmp.Compare(b.status, a.status) })
	return mentions
}

type reading struct {
	*Names
	text        string
	words       []word
	qualifiers  map[int32]qualifiers
	comparisons int
	found       []candidate
}

// candidate is a test that a place in the text may name.
type candidate struct {
	Mention
	entry
	// own is the first of its own words. The range from first to last has its qualifiers too.
	own, first, last int
	// score counts the qualifiers that the text has, and missing the tags that it has not.
	score, missing int
	// classed means that the text has its class or a tag, and not only a package that many share.
	classed bool
}

// scan finds the longest name that begins at each of some words, given by their places.
func (r *reading) scan(places []int, inTags bool) {
	for at := 0; at < len(places); at++ {
		start := r.words[places[at]]
		if start.tag != inTags {
			continue
		}
		var hash uint64
		var entries []entry
		length := 0
		for i, place := range places[at:min(len(places), at+r.longest[start.key])] {
			w := r.words[place]
			// In "TestAdds (0.03s)" the 0 is no subtest.
			if i > 0 && (w.first || i == 1 && !w.joined && w.role == aside && r.text[w.from-1] == '(') {
				break
			}
			if hash = then(hash, w.key); r.byWords[hash] != nil {
				entries, length = r.byWords[hash], i+1
			}
		}
		if length == 0 || r.comparisons > maxComparisons && len(entries) > 1 {
			continue
		}
		best := r.choose(entries, places[at], places[at+length-1], length)
		if len(best) == 0 {
			continue
		}
		// A class or a module may have the name of a test, and yet only qualify another here.
		if last := len(r.found) - 1; last >= 0 && r.qualifies(best[0], r.found[last]) {
			continue
		}
		for len(r.found) > 0 && r.qualifies(r.found[len(r.found)-1], best[0]) {
			r.found = r.found[:len(r.found)-1]
		}
		r.found, at = append(r.found, best...), at+length-1
	}
}

// qualifies reports whether one candidate's name is better read as a qualifier of another's.
func (r *reading) qualifies(c, other candidate) bool {
	return other.first <= c.own && c.own <= other.last && other.score >= c.score && lists.Has(r.qualifiers[other.test].all, r.words[c.own].key)
}

// choose keeps those of the tests with the words from first to last that fit best with the words around them.
func (r *reading) choose(entries []entry, first, last, length int) (best []candidate) {
	rank := func(a, b candidate) int {
		return cmp.Or(a.score-b.score, b.missing-a.missing, lists.CompareBools(b.functionOnly, a.functionOnly))
	}
	r.comparisons += len(entries)
	for _, e := range entries {
		c := r.fit(e, first, last)
		if len(best) == 0 || rank(c, best[0]) > 0 {
			best = append(best[:0], c)
		} else if rank(c, best[0]) == 0 {
			best = append(best, c)
		}
	}
	// Parameters may differ only in their signs or letter case.
	around := r.text[r.words[best[0].first].from:min(len(r.text), int(r.words[best[0].last].to)+qualifierReach)]
	isSpelt := func(c candidate) bool {
		_, own, _, _ := splitName(r.tests[c.test].Shown)
		return strings.Contains(around, own)
	}
	if len(best) > 1 && slices.ContainsFunc(best, isSpelt) {
		best = slices.DeleteFunc(best, func(c candidate) bool { return !isSpelt(c) })
	}
	// A name such as "adds" is an ordinary word, unless something says that a test is meant.
	status := r.status(best[0].first, best[0].last)
	leads, ends := r.isBare(best[0].first, -1), r.isBare(best[0].last, 1)
	standsAlone := leads.line && ends.line && (status != plain || leads.text && ends.text)
	if length < 4 && !standsAlone && !isIdentifier(r.text[r.words[first].from:r.words[first].to]) {
		best = slices.DeleteFunc(best, func(c candidate) bool { return !c.classed })
	}
	for i := range best {
		best[i].status, best[i].Leads, best[i].Alone = status, leads.text, leads.text && ends.text
	}
	return best
}

// fit counts a test's qualifiers around its own words.
func (r *reading) fit(e entry, first, last int) candidate {
	q, known := r.qualifiers[e.test]
	if !known {
		q = qualifiersOf(r.tests[e.test])
		r.qualifiers[e.test] = q
	}
	c := candidate{Mention: Mention{Test: r.tests[e.test].ID}, entry: e, own: first, first: first, last: last}
	// Between qualifiers may stand a line's number, or a tag that the report left out.
	passable := func(w word) bool { return w.tag || w.role == aside || lists.Has(q.all, w.key) }
	for at := first - 1; at >= max(0, first-qualifierReach) && !r.words[at+1].first && passable(r.words[at]); at-- {
		if lists.Has(q.all, r.words[at].key) {
			c.first = at
		}
	}
	for at := last + 1; at < min(len(r.words), last+qualifierReach) && !r.words[at].first && passable(r.words[at]); at++ {
		if lists.Has(q.all, r.words[at].key) {
			c.last = at
		}
	}
	var seen []uint64
	for at := c.first; at <= c.last; at++ {
		if w := r.words[at]; (at < first || at > last || w.tag) && lists.Has(q.all, w.key) && (w.role == plain || w.tag) {
			seen = lists.AppendNew(seen, w.key)
		}
	}
	c.score, c.missing = len(seen), len(q.tags)
	for _, key := range seen {
		if lists.Has(q.tags, key) {
			c.missing--
		}
	}
	c.classed = c.missing < len(q.tags) || len(q.before) > 0 && slices.Contains(seen, q.before[len(q.before)-1])
	// test_cart.py::test_adds is the module's own test rather than that of a class in it.
	if c.score > 0 && c.first < first && len(q.before) > 0 && r.words[first-1].key == q.before[len(q.before)-1] {
		c.score++
	}
	otherClass := c.first == first && first > 0 && r.words[first].joined && r.words[first-1].role == plain && !r.words[first-1].tag && len(q.before) > 0
	otherCase := last+1 < len(r.words) && r.words[last+1].joined && !r.words[last+1].tag && strings.ContainsAny(r.text[r.words[last].to:r.words[last+1].from], "/[-")
	c.Exact = !e.functionOnly && !otherClass && !otherCase
	// The rest of a path, such as a folder above the module, is part of the name as well.
	for c.first > max(0, first-qualifierReach) && r.words[c.first].joined && r.words[c.first-1].role <= aside {
		c.first--
	}
	for c.last+1 < min(len(r.words), last+qualifierReach) && r.words[c.last+1].joined && r.words[c.last+1].role <= aside {
		c.last++
	}
	return c
}

// status is what the nearest word on the line that says passed or failed says.
func (r *reading) status(first, last int) role {
	left, right := true, true
	for distance := 1; distance <= statusReach; distance++ {
		found := plain
		if left = left && first-distance >= 0 && !r.words[first-distance+1].first; left {
			found = r.words[first-distance].role
		}
		if right = right && last+distance < len(r.words) && !r.words[last+distance].first; right {
			found = max(found, r.words[last+distance].role)
		}
		if found >= passed {
			return found
		}
	}
	return plain
}

// bare says that only a runner's marks stand on one side of a word: to the end of its line, and of the whole text.
type bare struct{ line, text bool }

func (r *reading) isBare(from, step int) (b bare) {
	for at := from + step; at >= 0 && at < len(r.words); at += step {
		b.line = b.line || r.words[max(at, at-step)].first
		w := r.words[at]
		isUnit := w.joined && at > 0 && r.words[at-1].role == aside
		if w.role == plain && !w.tag && !isUnit || (at-from)*step > qualifierReach {
			return b
		}
	}
	return bare{true, true}
}
