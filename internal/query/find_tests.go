package query

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/text/plaintext"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/pasted"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// The index of so many tests' names takes longer to make than a page, and so may lack the newest for a moment.
const manyTestNames = 10_000

func (q *Reader) testNames(ctx context.Context, projectID int32, of testCatalog) (*pasted.Names, error) {
	names := &q.cachesOf(projectID).testNames
	read := names.Current
	if of.size() >= manyTestNames && names.Loaded() {
		read = names.Stale
	}
	return read(ctx, following(q, historydb.TestRevisions, projectID, func(ctx context.Context, _ *pasted.Names, _ int64) (*pasted.Names, error) {
		catalog, err := q.catalog(ctx, projectID)
		var tests []pasted.Test
		catalog.filter(func(t *catalogTest) bool {
			for _, s := range t.spellings {
				tests = append(tests, pasted.Test{ID: t.ID, Suite: s[0], Name: s[1], Place: strings.TrimSpace(t.File + " " + t.Origin), Shown: t.Name})
			}
			return false
		})
		return pasted.NewNames(tests), err
	}))
}

// testMatches are the tests that a text is of.
type testMatches struct {
	// named are those that it names, the likeliest first. holding are the others whose names have it, or its words, in a row.
	named   []pasted.Mention
	holding []int32
}

func (m testMatches) ids() []int32 {
	return lists.SortedSet(append(lists.Map(m.named, func(m pasted.Mention) int32 { return m.Test }), m.holding...))
}

// matchTests takes a part of a name, a name as a tool prints it, or a log.
func (q *Reader) matchTests(ctx context.Context, projectID int32, catalog testCatalog, text string) (m testMatches, err error) {
	forms := q.Store.NamesOf(projectID).Forms(plaintext.StripEscapes(text))
	if len(text) < maxTyped {
		m.holding = catalog.namedAny(forms)
	}
	// A name that is written just as it is stored needs no more than that.
	if len(m.holding) > 0 && !strings.ContainsAny(text, " .:#/") {
		return m, nil
	}
	names, err := q.testNames(ctx, projectID, catalog)
	if err != nil {
		return m, err
	}
	for _, form := range slices.Backward(forms) {
		if len(m.named) == 0 {
			m.named = slices.DeleteFunc(names.In(form), func(named pasted.Mention) bool { return catalog.test(named.Test).Name == "" })
		}
	}
	if len(m.holding) > 0 {
		m.named = slices.DeleteFunc(m.named, func(named pasted.Mention) bool { return !named.Alone || !named.Exact })
	} else if len(text) < maxTyped && !slices.ContainsFunc(m.named, func(named pasted.Mention) bool { return named.Leads }) {
		if fragment, is := pasted.FragmentOf(forms[len(forms)-1]); is {
			m.holding = catalog.filter(func(t *catalogTest) bool {
				return t.File != "" && fragment.In(strings.ToLower(t.File)) || slices.ContainsFunc(t.spellings, func(s [2]string) bool { return fragment.In(s[0], s[1]) })
			})
		}
	}
	return m, nil
}

// FoundTest is a test that a search finds. InWord means that the text is only inside a longer word of its name.
type FoundTest struct {
	triage.Test
	InWord bool
}

// testsFound are the first of the tests that a text is of.
type testsFound struct {
	tests []FoundTest
	total int
	// named means that the text begins with the name of the first test and of no other, and alone that it is no more than that.
	named, alone bool
	// holds means that the text is a part of some names.
	holds bool
}

// findTests lists the tests that a text names, and then those that hold it: as whole words first, and of those the ones that have failed.
func (q *Reader) findTests(ctx context.Context, projectID int32, text string, limit int) (found testsFound, err error) {
	catalog, err := q.catalog(ctx, projectID)
	if err != nil {
		return found, err
	}
	m, err := q.matchTests(ctx, projectID, catalog, text)
	if err != nil {
		return found, err
	}
	found.holds = len(m.holding) > 0
	troubled, err := q.troubledAmong(ctx, projectID, m.holding)
	const named, spelt, asWords, inWord = 0, 1, 2, 3
	type ranked struct{ id, kind, untroubled, length int32 }
	var all []ranked
	var leading []pasted.Mention
	listed := map[int32]bool{}
	for place, mention := range m.named {
		if all, listed[mention.Test] = append(all, ranked{mention.Test, named, 0, int32(place)}), true; mention.Leads {
			leading = append(leading, mention)
		}
	}
	stored := q.Store.StoredName(projectID, text[:min(len(text), maxTyped)])
	for _, id := range slices.DeleteFunc(m.holding, func(id int32) bool { return listed[id] }) {
		test := catalog.test(id)
		r := ranked{id, asWords, 1 - troubled[id], int32(len(test.Name))}
		if strings.EqualFold(test.Name, stored) {
			r.kind, leading = spelt, append(leading, pasted.Mention{Test: id, Exact: true, Leads: true, Alone: true})
		} else if !strings.ContainsAny(text, " .:#/") && !pasted.HasWord(test.Name, text) && !pasted.HasWord(test.Suite, text) && !pasted.HasWord(test.Origin, text) {
			r.kind = inWord
		}
		all = append(all, r)
	}
	slices.SortFunc(all, func(a, b ranked) int {
		return int(cmp.Or(a.kind-b.kind, a.untroubled-b.untroubled, a.length-b.length, a.id-b.id))
	})
	if found.total = len(all); len(leading) == 1 && leading[0].Exact && leading[0].Test == all[0].id && len(m.named) <= 1 {
		found.named, found.alone = true, leading[0].Alone
	}
	found.tests = lists.Map(all[:min(len(all), limit)], func(r ranked) FoundTest {
		test := catalog.test(r.id)
		return FoundTest{triage.Test{ID: r.id, Suite: test.Suite, Name: test.Name, Origin: test.Origin, JobLevel: test.JobLevel}, r.kind == inWord}
	})
	return found, err
}

// troubledAmong has 1 for each of some tests that has been broken or flaky lately.
func (q *Reader) troubledAmong(ctx context.Context, projectID int32, tests []int32) (map[int32]int32, error) {
	if len(tests) < 2 {
		return nil, nil
	}
	scope, err := historydb.NewScope(ctx, q.Store, projectID, "", time.Time{}, time.Time{})
	if err != nil {
		return nil, err
	}
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	troubled, wanted := map[int32]int32{}, compact.NewSet(tests)
	selection.Spells(compact.Forever-1, compact.Forever-1, func(_ *tally.Part, state *compact.State) {
		if wanted.Has(state.Test) {
			troubled[state.Test] = 1
		}
	})
	return troubled, nil
}
