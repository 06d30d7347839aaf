// Package similar finds the earlier issues of a repository that an issue may duplicate.
package similar

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/triage/terms"
)

// Issue is what is compared. Created and Closed are zero where unknown.
type Issue struct {
	Number          int
	Title, Body     string
	Created, Closed time.Time
}

// Index holds one repository's issues. It is safe for concurrent use.
type Index struct {
	mutex    sync.RWMutex
	template map[terms.Key]int32
	postings map[terms.Key][]posting
	entries  []entry
	// current has the entry of each issue's present text, by number, and order has them oldest first.
	current map[int]int32
	order   []int32
	// undated means that some issue has no date, so that numbers give the order.
	undated bool
	// built is how many entries it began with.
	built int
}

type posting struct {
	entry  int32
	weight float32
}

type entry struct {
	number          int
	created, closed time.Time
	text            terms.Key
	// length is that of its vector of weights.
	length float64
}

// Build learns the templates and the rarity of words from issues, and holds them.
func Build(issues []Issue) *Index {
	x := &Index{template: templateLines(issues), postings: map[terms.Key][]posting{}, current: map[int]int32{}}
	var w weigher
	for _, issue := range issues {
		x.add(issue, w.weigh(x, issue))
	}
	for _, list := range x.postings {
		rarity := x.idf(len(list))
		for _, p := range list {
			x.entries[p.entry].length += square(float64(p.weight) * rarity)
		}
	}
	for i := range x.entries {
		x.entries[i].length = math.Sqrt(x.entries[i].length)
	}
	x.built = len(x.entries)
	x.sort()
	return x
}

// Update takes in new and changed issues. It declines once they amount to a fifth of what the index
// was built from: then what it learnt is out of date, and it should be built anew.
func (x *Index) Update(issues []Issue) (done bool) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if len(issues) > 0 && (len(x.entries)+len(issues)-x.built)*5 > x.built {
		return false
	}
	var w weigher
	reorder := false
	for _, issue := range issues {
		if at, known := x.current[issue.Number]; known && x.entries[at].text == textKey(issue) && x.entries[at].created.Equal(issue.Created) {
			x.entries[at].closed = issue.Closed
			continue
		}
		weighed := w.weigh(x, issue)
		x.add(issue, weighed)
		x.entries[len(x.entries)-1].length, reorder = x.length(weighed), true
	}
	if reorder {
		x.sort()
	}
	return true
}

func textKey(issue Issue) terms.Key {
	return terms.KeyOf(0, issue.Title).Then(terms.KeyOf(0, issue.Body))
}

func (x *Index) add(issue Issue, weighed []weighedTerm) {
	at := int32(len(x.entries))
	x.entries = append(x.entries, entry{number: issue.Number, created: issue.Created, closed: issue.Closed, text: textKey(issue)})
	x.current[issue.Number], x.order = at, append(x.order, at)
	for _, term := range weighed {
		x.postings[term.key] = append(x.postings[term.key], posting{at, float32(term.weight())})
	}
}

func (x *Index) sort() {
	x.order = slices.DeleteFunc(x.order, func(at int32) bool { return x.current[x.entries[at].number] != at })
	x.undated = slices.ContainsFunc(x.order, func(at int32) bool { return x.entries[at].created.IsZero() })
	slices.SortFunc(x.order, func(a, b int32) int { return x.compare(a, x.entries[b].created, x.entries[b].number) })
}

// compare is negative if an entry is earlier than an issue.
func (x *Index) compare(at int32, created time.Time, number int) int {
	e := &x.entries[at]
	if x.undated || created.IsZero() {
		return cmp.Compare(e.number, number)
	}
	return cmp.Or(e.created.Compare(created), cmp.Compare(e.number, number))
}

// idf is the inverse document frequency of a term that so many entries have.
func (x *Index) idf(uses int) float64 {
	// Among a handful of issues, a word that two of them share is not thereby common.
	const unseenIssues = 20
	return math.Log(float64(len(x.entries)+unseenIssues) / (float64(uses) + 0.5))
}

func (x *Index) length(weighed []weighedTerm) (length float64) {
	for _, term := range weighed {
		length += square(term.weight() * x.idf(len(x.postings[term.key])))
	}
	return math.Sqrt(length)
}

func square(v float64) float64 { return v * v }
