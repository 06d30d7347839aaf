// Package similar finds the earlier issues of a repository that an issue may duplicate.
package similar

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/triage/terms"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Issue is what is compared. Author, Created and Closed are zero where unknown.
type Issue struct {
	Number              int
	Author, Title, Body string
	Created, Closed     time.Time
}

// Index holds one repository's issues. It is safe for concurrent use.
type Index struct {
	mutex      sync.RWMutex
	vocabulary *vocabulary
	// postings has the entries that use each term, in order, by its id.
	postings [][]posting
	entries  []entry
	// current has the entry of each issue's present text, by number, and order has them oldest first.
	current map[int]int32
	order   []int32
	// undated means that some issue has no date, so that numbers give the order.
	undated bool
}

type posting struct {
	entry  int32
	weight float32
}

type entry struct {
	number          int
	created, closed time.Time
	summary         summary
	// text changes with the author, the title or the body.
	text terms.Key
}

// Build learns the templates and the rarity of words from issues, and holds them.
func Build(issues []Issue) *Index {
	vocabulary, uses := learnVocabulary(issues)
	x := &Index{vocabulary: vocabulary, postings: roomFor(uses, len(vocabulary.terms)), entries: make([]entry, 0, len(issues)), current: map[int]int32{}}
	for i, issue := range issues {
		x.add(issue, uses[i])
		uses[i] = nil
	}
	x.sort()
	return x
}

// roomFor makes each term's list as long as it will be, since lists that grow waste a third of the index.
func roomFor(all [][]use, termCount int) [][]posting {
	sizes := make([]int32, termCount)
	for _, uses := range all {
		for _, u := range uses {
			sizes[u.id]++
		}
	}
	return lists.Map(sizes, func(size int32) []posting { return make([]posting, 0, size) })
}

// Update takes in new and changed issues. It declines once they amount to a fifth of what the index
// was built from: then what it learnt is out of date, and it should be built anew.
func (x *Index) Update(issues []Issue) (done bool) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if built := x.vocabulary.issues; len(issues) > 0 && (len(x.entries)+len(issues)-built)*5 > built {
		return false
	}
	reorder := false
	for _, issue := range issues {
		if at, known := x.current[issue.Number]; known && x.entries[at].text == textKey(issue) && x.entries[at].created.Equal(issue.Created) {
			x.entries[at].closed = issue.Closed
			continue
		}
		x.add(issue, x.vocabulary.uses(issue, true))
		reorder = true
	}
	if reorder {
		x.sort()
	}
	return true
}

func textKey(issue Issue) terms.Key {
	return terms.KeyOf(0, issue.Author).Then(terms.KeyOf(0, issue.Title)).Then(terms.KeyOf(0, issue.Body))
}

func (x *Index) add(issue Issue, uses []use) {
	at := int32(len(x.entries))
	x.entries = append(x.entries, entry{number: issue.Number, created: issue.Created, closed: issue.Closed, summary: x.vocabulary.summarise(issue, uses), text: textKey(issue)})
	x.current[issue.Number], x.order = at, append(x.order, at)
	x.postings = append(x.postings, make([][]posting, len(x.vocabulary.terms)-len(x.postings))...)
	for i, value := range x.vocabulary.vector(uses) {
		x.postings[uses[i].id] = append(x.postings[uses[i].id], posting{at, value})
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
