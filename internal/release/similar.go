package release

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/triage/terms"
	"github.com/flakeline/flakeline/internal/util/lists"
)

const (
	// The share of words that two entries need in common. A shared author is evidence too, and a
	// minor release's notes are often reworded.
	minSimilarity, minSimilarityOfOneAuthor = 0.75, 0.55
	// Fewer words, such as "fix a typo", fit many changes. Entries of two authors need one more.
	minWords = 2
	// A word in more entries than this leads to no candidates, which keeps the search near linear.
	commonWord = 150
	// Patch releases that carry one fix come out within about this time of each other.
	sameRound = 180 * 24 * time.Hour
)

// wording is an entry as it is compared.
type wording struct {
	*Placed
	version Version
	date    time.Time
	// said has all its words, and words the stems of those that are no filler. names are its identifiers, and figures its numbers.
	said, words, names, figures, component []string
}

var (
	wordOrFigure = regexp.MustCompile(`v?\d+(?:\.\d+)+|[\pL\d]+`)
	// filler is what rewording changes freely.
	filler = strings.Fields("fix fixed fixes issue issues bug problem case can cannot could not t unable fail fails failed failure failures now has been that where when while due may maybe might")
)

func wordingOf(p *Placed, date time.Time) wording {
	w := wording{Placed: p, version: ParseVersion(p.Version), date: date, component: strings.Fields(nameKey(p.Component))}
	for i, word := range wordOrFigure.FindAllString(p.Text, -1) {
		lower := strings.ToLower(word)
		if w.said = append(w.said, lower); terms.IsStopWord(lower) || slices.Contains(filler, lower) || slices.Contains(w.component, lower) {
			continue
		}
		stem := terms.Stem(lower)
		if figure := strings.TrimPrefix(lower, "v"); figure != "" && strings.Trim(figure, "0123456789.") == "" {
			stem, w.figures = figure, append(w.figures, figure)
		} else if i > 0 && lower != word {
			w.names = append(w.names, stem)
		}
		w.words = lists.AppendNew(w.words, stem)
	}
	slices.Sort(w.figures)
	return w
}

func (w wording) lacksAny(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(w.words, word) })
}

// similarity is 0 unless the entry of the older line can be a backport of the newer's fix.
func similarity(older, newer wording, bases map[int]string) float64 {
	switch {
	case older.version.Prefix != newer.version.Prefix || compareLines(older.version, newer.version) >= 0 || older.version.Patch == 0,
		!slices.Equal(older.figures, newer.figures),
		older.lacksAny(newer.names) && newer.lacksAny(older.names),
		!sameComponent(older.component, newer.component),
		newer.version.Patch > 0 && !older.date.IsZero() && !newer.date.IsZero() && older.date.Sub(newer.date).Abs() > sameRound:
		return 0
	}
	if len(older.Pulls) > 0 && len(newer.Pulls) > 0 {
		// A backport follows its original, though a bot bumps a version on all branches at once.
		if newer.version.Patch == 0 && len(older.figures) == 0 && slices.Max(older.Pulls) < slices.Min(newer.Pulls) {
			return 0
		}
		if base := bases[older.Pulls[0]]; base != "" && base == bases[newer.Pulls[0]] {
			return 0
		}
	}
	shared := 0
	for _, word := range older.words {
		if slices.Contains(newer.words, word) {
			shared++
		}
	}
	share := 2 * float64(shared) / float64(len(older.words)+len(newer.words))
	if !lists.Overlap(older.Authors, newer.Authors) && (shared <= minWords || share < minSimilarity) || shared < minWords || share < minSimilarityOfOneAuthor ||
		differInOneWord(older, newer) {
		return 0
	}
	return share
}

// differInOneWord is true of one sentence used for two fixes, as with "create" and "delete". Rewording changes more.
func differInOneWord(a, b wording) bool {
	if len(a.said) != len(b.said) || !a.lacksAny(b.words) || !b.lacksAny(a.words) {
		return false
	}
	var odd []int
	for i := range a.said {
		if a.said[i] != b.said[i] && !slices.Contains(filler, a.said[i]) {
			odd = append(odd, i)
		}
	}
	return len(odd) == 1 && !nearlySame(a.said[odd[0]], b.said[odd[0]])
}

// sameComponent allows for one that is left out, listed with others or misspelt.
func sameComponent(a, b []string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return !slices.ContainsFunc(a, func(part string) bool {
		return !slices.ContainsFunc(b, func(other string) bool {
			return other[0] == part[0] && nearlySame(part, other)
		})
	})
}

// nearlySame allows two letters more or fewer, in any order.
func nearlySame(a, b string) bool {
	odd := 0
	for letter := 'a'; letter <= 'z'; letter++ {
		difference := strings.Count(a, string(letter)) - strings.Count(b, string(letter))
		odd += max(difference, -difference)
	}
	return a == b || min(len(a), len(b)) > 5 && odd <= 2
}

type similarPair struct {
	older, newer int
	likeness     float64
}

func similarPairs(wordings []wording, bases map[int]string) (pairs []similarPair) {
	byWord := map[string][]int{}
	for i, w := range wordings {
		for _, word := range append(w.words, strings.Join(w.words, " ")+".") {
			byWord[word] = append(byWord[word], i)
		}
	}
	hits := map[int]int{}
	for i, w := range wordings {
		if clear(hits); w.version.Patch == 0 {
			continue
		}
		for _, word := range append(w.words, strings.Join(w.words, " ")+".") {
			if len(byWord[word]) <= commonWord {
				for _, j := range byWord[word] {
					hits[j]++
				}
			}
		}
		for j := range hits {
			if share := similarity(w, wordings[j], bases); share > 0 {
				pairs = append(pairs, similarPair{i, j, share})
			}
		}
	}
	// Of equally good ones, those whose numbers lie closest were made together.
	distance := func(p similarPair) int {
		d := wordings[p.older].Fixes[0] - wordings[p.newer].Fixes[0]
		return max(d, -d)
	}
	slices.SortFunc(pairs, func(a, b similarPair) int {
		return cmp.Or(cmp.Compare(b.likeness, a.likeness), distance(a)-distance(b), a.older-b.older, a.newer-b.newer)
	})
	return pairs
}
