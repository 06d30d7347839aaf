package triage

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Test is a test that has failed at some time.
type Test struct {
	ID          int32
	Suite, Name string
	// Origin tells it from other tests of the same name, if there are any.
	Origin   string
	JobLevel bool
}

// namedTest is a test that an issue names. It is not exact if only its function, parent or file is named.
type namedTest struct {
	id    int32
	exact bool
}

// testFinder finds tests from the ways in which people write their names. It serves one goroutine.
type testFinder struct {
	tests map[int32]indexedTest
	// byFunction has the tests that are named by an identifier.
	byFunction, byModule, byWhole map[string][]int32
	// specs are the tests that are named in prose. byTriple has their places by each three words.
	specs    []spec
	byTriple map[string][]int32
	// shared is findSpecs' count for each spec, and is all zeros between its calls.
	shared []int
}

type spec struct {
	id int32
	// words are as in indexedTest, and inSuite is the same after those of its suite.
	words, inSuite string
	// short means that it has fewer than minWords.
	short bool
}

type indexedTest struct {
	Test
	// words is the name from its function on, or else all of it, without tags and punctuation.
	words string
}

var (
	// go test -cpu adds it to a test's name.
	cpuSuffix    = regexp.MustCompile(`(\bTest\w+)-\d+$`)
	bracketed    = regexp.MustCompile(`(?:^|\s)\[[^\[\]]*\]`)
	functionName = regexp.MustCompile(`^(?:(?:Test|Fuzz|Example|Benchmark)[A-Z\d_]\w*|[a-z]\w*[_A-Z]\w{3,})$`)
)

func tokens(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func untagged(name string) string {
	return strings.Join(tokens(strings.ToLower(bracketed.ReplaceAllString(strings.ReplaceAll(name, "][", "] ["), " "))), " ")
}

// functionAt returns the place of the identifier in a name's tokens, or -1 for a name in prose.
func functionAt(name string, parts []string) int {
	if head, _, _ := strings.Cut(strings.ReplaceAll(name, "(", "["), "["); strings.Count(strings.TrimSpace(head), " ") > 1 || head == "" {
		return -1
	}
	// A pytest node id begins with its file and class, which look like functions too.
	if at := slices.IndexFunc(parts, func(p string) bool {
		return strings.HasPrefix(p, "test") && functionName.MatchString(p) && !strings.Contains(name, p+".py")
	}); at >= 0 && !strings.HasPrefix(name, "Test") {
		return at
	}
	return slices.IndexFunc(parts, functionName.MatchString)
}

func newTestFinder(tests []Test) *testFinder {
	f := &testFinder{tests: make(map[int32]indexedTest, len(tests)), byFunction: map[string][]int32{}, byModule: map[string][]int32{},
		byWhole: map[string][]int32{}, byTriple: map[string][]int32{}, shared: make([]int, len(tests))}
	suites := map[string]string{}
	for _, test := range tests {
		indexed, parts := indexedTest{test, untagged(test.Name)}, tokens(cpuSuffix.ReplaceAllString(test.Name, "$1"))
		if at := functionAt(test.Name, parts); at >= 0 {
			indexed.words = strings.ToLower(strings.Join(parts[at:], " "))
			f.byFunction[parts[at]] = append(f.byFunction[parts[at]], test.ID)
			for _, part := range slices.Concat(tokens(test.Suite), parts[:at]) {
				if strings.HasPrefix(part, "test_") {
					f.byModule[part] = append(f.byModule[part], test.ID)
				}
			}
		} else if !test.JobLevel {
			own := triples(indexed.words)
			for _, triple := range own {
				f.byTriple[triple] = append(f.byTriple[triple], int32(len(f.specs)))
			}
			if _, known := suites[test.Suite]; !known {
				suites[test.Suite] = untagged(test.Suite)
			}
			f.specs = append(f.specs, spec{test.ID, indexed.words, suites[test.Suite] + " " + indexed.words, len(own)+2 < minWords})
			// Index the whole name too, since a hook such as [BeforeSuite] has nothing left without its tags.
			for _, whole := range lists.AppendNew(nil, plainWords(test.Name), plainWords(test.Suite+" "+test.Name)) {
				f.byWhole[whole] = append(f.byWhole[whole], test.ID)
			}
		}
		f.tests[test.ID] = indexed
	}
	return f
}

func triples(words string) (all []string) {
	parts := strings.Fields(words)
	for i := 0; i+3 <= len(parts); i++ {
		all = lists.AppendNew(all, strings.Join(parts[i:i+3], " "))
	}
	return all
}

func holds(words, part string) bool {
	for from := 0; from <= len(words); {
		at := strings.Index(words[from:], part)
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(part)
		if (start == 0 || words[start-1] == ' ') && (end == len(words) || words[end] == ' ') {
			return true
		}
		from = start + 1
	}
	return false
}

// find returns the tests that a mention names. Context is the rest of the issue, in plain words.
func (f *testFinder) find(mention, context string) []namedTest {
	if whole := f.byWhole[plainWords(mention)]; len(whole) > 0 {
		return f.inNamedSuite(whole, true, context)
	}
	found := f.findSpecs(mention)
	if len(found) > 0 {
		return found
	}
	parts := tokens(cpuSuffix.ReplaceAllString(mention, "$1"))
	for at, part := range parts {
		found = append(found, f.findCases(f.byFunction[part], strings.ToLower(strings.Join(parts[at:], " ")), context)...)
	}
	if len(found) == 0 && !strings.Contains(mention, "::") {
		for _, part := range parts {
			found = append(found, f.inNamedSuite(f.byModule[part], false, "")...)
		}
	}
	return found
}

// findCases chooses among the subtests or parameters of one function.
func (f *testFinder) findCases(cases []int32, words, context string) []namedTest {
	choose := func(fits func(name string) bool) []int32 {
		return slices.DeleteFunc(slices.Clone(cases), func(id int32) bool { return !fits(f.tests[id].words + " ") })
	}
	if within := choose(func(name string) bool { return strings.HasPrefix(name, words+" ") }); len(within) > 0 {
		return f.inNamedSuite(within, true, context)
	}
	if named := choose(func(name string) bool { return strings.HasPrefix(words+" ", name) && strings.Count(name, " ") > 1 }); len(named) > 0 {
		return f.inNamedSuite(named, true, context)
	}
	return f.inNamedSuite(cases, len(choose(func(name string) bool { return strings.HasPrefix(words+" ", name) })) > 0, context)
}

// It takes this many words to tell which name a part of one is from.
const minWords = 5

// findSpecs finds the names in prose that a mention holds or, if it is cut short, those that hold it.
func (f *testFinder) findSpecs(mention string) []namedTest {
	const maxCompletions = 3
	mention, cutShort := strings.CutSuffix(mention, "...")
	words := untagged(mention)
	if cutShort {
		words = words[:max(0, strings.LastIndexByte(words, ' '))]
	}
	var sharing []int32
	for _, triple := range triples(words) {
		for _, place := range f.byTriple[triple] {
			if f.shared[place]++; f.shared[place] == 1 {
				sharing = append(sharing, place)
			}
		}
	}
	var held, holding []int32
	for _, place := range sharing {
		// So many words are shared, if the triples stand in a row.
		s, count := &f.specs[place], f.shared[place]+2
		switch f.shared[place] = 0; {
		case count < minWords && !s.short:
		case holds(words, s.words):
			held = append(held, s.id)
		case count < minWords:
		case holds(s.inSuite, words), count > strings.Count(words, " ")/2 && holds(s.words, tailOf(words, count)):
			holding = append(holding, s.id)
		}
	}
	// Of two names where one begins the other, the longer was meant.
	held = slices.DeleteFunc(slices.Clone(held), func(id int32) bool {
		return slices.ContainsFunc(held, func(other int32) bool {
			return f.tests[other].words != f.tests[id].words && holds(f.tests[other].words, f.tests[id].words)
		})
	})
	if len(held) == 0 && len(holding) <= maxCompletions {
		return f.inNamedSuite(holding, len(holding) == 1, "")
	}
	return f.inNamedSuite(held, true, "")
}

// tailOf is the last few of some words, which have one space between them.
func tailOf(words string, count int) string {
	start := len(words) + 1
	for ; count > 0 && start > 0; count-- {
		start = strings.LastIndexByte(words[:start-1], ' ') + 1
	}
	return words[start:]
}

// inNamedSuite narrows tests of one name to those whose package or class the issue names, if it names any.
func (f *testFinder) inNamedSuite(ids []int32, exact bool, context string) (found []namedTest) {
	isNamed := func(id int32) bool { return holds(context, tailOf(plainWords(f.tests[id].Suite), 1)) }
	anyNamed := context != "" && slices.ContainsFunc(ids, isNamed)
	for _, id := range slices.Sorted(slices.Values(ids)) {
		if !anyNamed || isNamed(id) {
			found = append(found, namedTest{id, exact})
		}
	}
	return found
}

// jobOfOverall returns JOB for the test JOB.Overall, as TestGrid names a job's own result.
func jobOfOverall(mention string) (string, bool) {
	return strings.CutSuffix(mention, "."+ci.JobLevelTest)
}
