package triage

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// errorFinder compares pasted text with the patterns of clusters by their words. People paste a whole
// log or a single line where a signature has the telling part, so it asks how much of one is in the other.
type errorFinder struct {
	// words has one copy of each word, since a long history leaves a hundred thousand clusters.
	words    map[int64][]string
	clusters map[string][]int64
}

var placeholder = regexp.MustCompile(`<[a-z-]{1,12}>`)

// wordsOf returns the distinct words of a text, sorted, without numbers and placeholders.
func wordsOf(text string) []string {
	words := slices.DeleteFunc(tokens(strings.ToLower(placeholder.ReplaceAllString(text, " "))), func(word string) bool {
		return len(word) < 2 || word[0] <= '9'
	})
	slices.Sort(words)
	return slices.Compact(words)
}

func newErrorFinder(clusters []Cluster) *errorFinder {
	f := &errorFinder{words: map[int64][]string{}, clusters: map[string][]int64{}}
	copies := map[string]string{}
	for _, cluster := range clusters {
		f.words[cluster.ID] = lists.Map(wordsOf(cluster.Pattern), func(word string) string {
			if copies[word] == "" {
				word = strings.Clone(word)
				copies[word] = word
			}
			word = copies[word]
			f.clusters[word] = append(f.clusters[word], cluster.ID)
			return word
		})
	}
	return f
}

// weight is 1 for a word that one cluster has at most, and falls as more share it.
func (f *errorFinder) weight(word string) float64 {
	return 1 / (1 + math.Log(float64(max(1, len(f.clusters[word])))))
}

// share is how much of some words, by weight, is among others; both are sorted.
func (f *errorFinder) share(words, among []string) (fraction, weight float64) {
	var total float64
	for _, word := range words {
		total += f.weight(word)
		if _, found := slices.BinarySearch(among, word); found {
			weight += f.weight(word)
		}
	}
	if total == 0 {
		return 0, 0
	}
	return weight / total, weight
}

// similarity is the share of the cluster's words that the paste has. If the cluster has a larger share of the
// paste's message, and those words weigh enough, it is that instead. weight is that of the shared words.
func (f *errorFinder) similarity(cluster int64, paste readPaste) (fraction, weight float64) {
	const enoughToTell = 2
	fraction, weight = f.share(f.words[cluster], paste.words)
	if reverse, shared := f.share(paste.message, f.words[cluster]); reverse > fraction && shared >= enoughToTell {
		return reverse, shared
	}
	return fraction, weight
}

// candidates returns the clusters that share an uncommon word with a paste.
func (f *errorFinder) candidates(paste readPaste) []int64 {
	const uncommon = 10
	var found []int64
	for _, word := range paste.words {
		if len(f.clusters[word]) <= uncommon {
			found = append(found, f.clusters[word]...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Patterns is the words of a project's clusters. Any number of goroutines may use it.
type Patterns struct{ finder *errorFinder }

// NewPatterns reads them.
func NewPatterns(clusters []Cluster) *Patterns { return &Patterns{newErrorFinder(clusters)} }

// Like returns the clusters that most of a pasted text's error could be, the likeliest first.
func (p *Patterns) Like(text string) []int64 {
	const minShare, minWeight, nearlyAsGood = 0.6, 1.5, 0.2
	f := p.finder
	paste := readPaste{words: wordsOf(text), message: wordsOf(cluster.Sign("", text).Pattern)}
	shares, best := map[int64]float64{}, minShare
	// Few clusters share enough weight with it to be worth comparing.
	shared := map[int64]float64{}
	for _, word := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(paste.words, paste.message)))) {
		weight := f.weight(word)
		for _, id := range f.clusters[word] {
			shared[id] += weight
		}
	}
	for id, most := range shared {
		if most < minWeight {
			continue
		}
		if share, weight := f.similarity(id, paste); share >= minShare && weight >= minWeight {
			shares[id], best = share, max(best, share)
		}
	}
	maps.DeleteFunc(shares, func(_ int64, share float64) bool { return share < best-nearlyAsGood })
	return slices.SortedFunc(maps.Keys(shares), func(a, b int64) int { return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(b, a)) })
}
