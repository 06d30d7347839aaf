package similar

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/triage/terms"
	"github.com/flakeline/flakeline/internal/util/lists"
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
	v, theirs := x.vocabulary, map[int32]float32{}
	uses := v.uses(b, false)
	for i, value := range v.vector(uses) {
		theirs[uses[i].id] = value
	}
	products := map[int32]float32{}
	uses = v.uses(a, false)
	for i, value := range v.vector(uses) {
		products[uses[i].id] = value * theirs[uses[i].id]
	}
	type sharedWord struct {
		word    string
		product float32
	}
	var found []sharedWord
	collect := func(key terms.Key, word string) {
		if id, known := v.ids[key]; known && word != "" && products[id] > 0 {
			found = append(found, sharedWord{terms.Clip(word, 60), products[id]})
			delete(products, id)
		}
	}
	readTitle(a.Title, collect)
	v.template.readBody(a.Body, collect)
	slices.SortStableFunc(found, func(p, q sharedWord) int { return cmp.Compare(q.product, p.product) })
	for _, f := range found {
		if len(shared) < maxWordsNamed {
			shared = lists.AppendNew(shared, f.word)
		}
	}
	return shared
}
