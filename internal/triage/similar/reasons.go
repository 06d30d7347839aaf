package similar

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/triage/terms"
)

const maxWordsNamed, maxNamesShown = 6, 3

// Reasons says in sentences why an earlier issue matches, the strongest first.
func (x *Index) Reasons(issue, earlier Issue, m Match) (reasons []string) {
	for _, kind := range [][2]string{{"cluster", "Both are linked to the failure"}, {"test", "Both name the test"}, {"job", "Both name the job"}} {
		var names []string
		for _, s := range m.Shared {
			if s.Kind == kind[0] {
				names = append(names, s.Name)
			}
		}
		if len(names) > 0 {
			reasons = append(reasons, listed(kind[1], names))
		}
	}
	if shared := x.sharedWords(issue, earlier); len(shared) > 0 {
		reasons = append(reasons, fmt.Sprintf("The texts are %.0f%% alike, in words such as %s.", 100*m.Text, strings.Join(shared, ", ")))
	}
	const day = 24 * time.Hour
	if apart := issue.Created.Sub(earlier.Created); !issue.Created.IsZero() && apart >= 0 && apart <= 14*day {
		reasons = append(reasons, "They were opened within "+words.Count(int(apart/day)+1, "day")+" of each other.")
	}
	return reasons
}

func listed(start string, names []string) string {
	if len(names) > 1 {
		start += "s"
	}
	sentence := start + " " + strings.Join(names[:min(len(names), maxNamesShown)], "; ")
	if more := len(names) - maxNamesShown; more > 0 {
		sentence += " and " + words.Number(more) + " more"
	}
	return sentence + "."
}

// sharedWords are those that add most to the similarity of two texts.
func (x *Index) sharedWords(a, b Issue) (shared []string) {
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	theirs := map[terms.Key]float64{}
	for _, term := range new(weigher).weigh(x, b) {
		theirs[term.key] = term.weight() * square(x.idf(len(x.postings[term.key])))
	}
	ours := new(weigher).weigh(x, a)
	slices.SortStableFunc(ours, func(p, q weighedTerm) int { return cmp.Compare(q.weight()*theirs[q.key], p.weight()*theirs[p.key]) })
	for _, term := range ours {
		word := terms.Clip(term.word, 60)
		if theirs[term.key] > 0 && len(shared) < maxWordsNamed && !slices.Contains(shared, word) {
			shared = append(shared, word)
		}
	}
	return shared
}
