package similar

import (
	"slices"

	"github.com/flakeline/flakeline/internal/triage/terms"
)

const (
	// A likely duplicate's similarity is leastBar, plus crowdShare of that of the crowdRank-th closest issue, up to highestBar.
	leastBar, crowdShare, crowdRank, highestBar = 0.25, 0.75, 3, 0.85
	// An issue is unfilled if its own words weigh less than this many rare ones.
	leastSaid = 2
	// Two issues are about different things if less than this share of their overlap is in the later one's title.
	leastInTitle = 0.05
	// Under a title that may be a template's, so they are if more than this share is, unless one is a copy.
	mostInStockTitle, copyCosine = 0.75, 0.95
	// The similarity of two issues of one series counts for this much.
	seriesDiscount = 0.75
	// The likeness of a doubtful match stays below this, so that even with a shared job it is not likely.
	doubtful = 0.4
)

// summary is what tells a duplicate from an issue that only reads alike.
type summary struct {
	author string
	// title has the stems of its words, in order.
	title []terms.Key
	// stockTitle means that several issues have its title, and unfilled that it says next to nothing beyond a template.
	stockTitle, unfilled bool
}

func (v *vocabulary) summarise(issue Issue, uses []use) summary {
	s := summary{author: issue.Author, stockTitle: v.template.titles[issue.Title]}
	for _, word := range terms.Words(terms.Clip(issue.Title, ownBytes)) {
		if !terms.IsStopWord(word) {
			s.title = append(s.title, terms.KeyOf(0, terms.Stem(word)))
		}
	}
	var said float32
	for _, u := range uses {
		if t := v.term(u.id); !t.pair && (!s.stockTitle || !u.inTitle) {
			said += t.weight
		}
	}
	s.unfilled = said < leastSaid*v.rarest
	return s
}

// overlap is the cosine of two texts, and the part of it that comes from the words of the later one's title.
type overlap struct{ cosine, inTitle float32 }

// crowd has the highest similarities to an issue, the lowest of them first.
type crowd [crowdRank]float64

func (c *crowd) add(similarity float64) {
	c[0] = max(c[0], similarity)
	slices.Sort(c[:])
}

// bar is the similarity that makes a likely duplicate. It rises where many issues read alike, as then the wording says less.
func (c *crowd) bar() float64 { return min(leastBar+crowdShare*c[0], highestBar) }

// likeness is from 0 to 1. It is Likely where the texts' similarity reaches the bar, and nothing speaks against it.
func likeness(later, earlier *summary, o overlap, similarity, bar float64) float64 {
	if inOneSeries(later.title, earlier.title) {
		similarity *= seriesDiscount
	}
	// An author knows of their own earlier report, and would repeat it only by a slip, under the same title.
	siblings := later.author != "" && later.author == earlier.author && !slices.Equal(later.title, earlier.title)
	otherSubject := o.inTitle < leastInTitle*o.cosine
	onlyStockTitle := later.stockTitle && o.inTitle > mostInStockTitle*o.cosine && o.cosine < copyCosine
	if siblings || otherSubject || onlyStockTitle || later.unfilled || earlier.unfilled {
		return doubtful * againstBar(similarity, bar)
	}
	return againstBar(similarity, bar)
}

// againstBar is one half at the bar.
func againstBar(similarity, bar float64) float64 {
	return square(similarity) / (square(similarity) + square(bar))
}

// inOneSeries reports whether two titles fill in one pattern differently, as "Add stop command" and "Add resume command" do.
func inOneSeries(a, b []terms.Key) bool {
	longest := max(len(a), len(b))
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) > 0 && len(b) > 0 && 2*max(len(a), len(b)) <= longest
}
