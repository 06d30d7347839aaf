package api_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/authtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

const benchIssues, benchWords, benchTeams = 130_000, 200_000, 25

// issueWriter makes up issues whose words are as unevenly common as a language's.
type issueWriter struct {
	*rand.Rand
	zipf *rand.Zipf
}

func newIssueWriter(seed uint64) issueWriter {
	random := rand.New(rand.NewPCG(seed, 1))
	return issueWriter{Rand: random, zipf: rand.NewZipf(random, 1.15, 3, benchWords)}
}

func madeUpWord(rank uint64) (word string) {
	const consonants, vowels = "bdfgklmnprtvz", "aiou"
	for rank += 52; rank > 0; rank /= 52 {
		word += string(consonants[rank%13]) + string(vowels[rank%52/13])
	}
	return word
}

// text has a word of the topic's own in every tenth place.
func (w issueWriter) text(words, topic int) string {
	text := make([]string, words)
	for i := range text {
		if text[i] = madeUpWord(w.zipf.Uint64()); w.IntN(10) == 0 {
			text[i] = madeUpWord(uint64(1000 + 100*topic + w.IntN(100)))
		}
	}
	return strings.Join(text, " ")
}

func (w issueWriter) issue(number int) ci.IssueRecord {
	kind, team := w.IntN(5), w.IntN(benchTeams)
	issue := ci.Issue{Number: number, Title: w.text(8, team), State: ci.IssueClosed, Author: ci.Account{Login: fmt.Sprint("user-", w.IntN(5000))},
		Body:   "### What happened?\n\n" + w.text(20+w.IntN(140), team) + "\n\n### What did you expect?\n\n" + w.text(20, benchTeams+kind),
		Labels: []string{fmt.Sprint("kind/k", kind), fmt.Sprint("sig/s", team)}, Created: end.Add(time.Duration(number-benchIssues) * 40 * time.Minute)}
	if w.IntN(50) == 0 {
		issue.State = ci.IssueOpen
	}
	record := ci.IssueRecord{Issue: issue}
	if w.IntN(4) == 0 {
		record.Comments = []ci.Comment{{ID: int64(number), Number: number, Body: w.text(60, team)}}
	}
	return record
}

// query is one of several sorts, by turns: from a rare word to a phrase of common ones.
func (w issueWriter) query(turn int) string {
	rare, usual, common := madeUpWord(uint64(5000+w.IntN(50_000))), madeUpWord(uint64(100+w.IntN(900))), madeUpWord(uint64(w.IntN(30)))
	queries := []string{rare, usual, common, usual + " " + common + " is:open", `"` + common + " " + usual + `"`, `"` + common + " " + madeUpWord(uint64(w.IntN(100))) + `"`,
		fmt.Sprintf("label:sig/s%d -label:kind/k1 %s", w.IntN(benchTeams), usual), fmt.Sprint("author:user-", w.IntN(5000)),
		"created:2019 " + usual, rare[1:], fmt.Sprint("#", 1+w.IntN(benchIssues))}
	return queries[turn%len(queries)]
}

// BenchmarkLargeTracker times whole requests. Run it with -benchtime 220x.
func BenchmarkLargeTracker(b *testing.B) {
	st, project := storetest.New(b)
	repoID, w := storetest.Must(issuedb.RepoNamed(b.Context(), st, project.ID, "example/orchard")), newIssueWriter(1)
	timed := func(step string, work func() error) {
		began := time.Now()
		if err := work(); err != nil {
			b.Fatal(err)
		}
		b.Logf("%s: %.0f s", step, time.Since(began).Seconds())
	}
	timed("import", func() error {
		for first := 1; first <= benchIssues; first += 1000 {
			records := make([]ci.IssueRecord, 1000)
			for i := range records {
				records[i] = w.issue(first + i)
			}
			storetest.Must(issuedb.ImportIssues(b.Context(), st, repoID, records))
		}
		return issuedb.RefreshIssueStatistics(b.Context(), st)
	})
	timed("search index", func() error { return issuedb.IndexIssues(b.Context(), st, project.ID) })

	router := authtest.Router()
	api.Mount(router, storetest.Runner(st), api.Options{Log: slog.New(slog.NewTextHandler(b.Output(), nil))})
	ask := func(method, path, body string) error {
		for {
			reply := httptest.NewRecorder()
			router.ServeHTTP(reply, httptest.NewRequest(method, "/api/v1/projects/default/"+path, strings.NewReader(body)))
			if reply.Code == http.StatusOK {
				return nil
			} else if reply.Code != http.StatusServiceUnavailable {
				return fmt.Errorf("%s answered %d: %s", path, reply.Code, reply.Body)
			}
		}
	}
	duplicates := func(int) error {
		return ask(http.MethodGet, fmt.Sprintf("issues/example/orchard/%d/duplicates", benchIssues-w.IntN(benchIssues/4)), "")
	}
	suggestions := func(int) error {
		issue := w.issue(0)
		return ask(http.MethodPost, "suggestions", string(storetest.Must(json.Marshal(api.NewIssue{Title: issue.Title, Body: &issue.Body}))))
	}
	timed("duplicate index", func() error { return duplicates(0) })
	timed("label model", func() error { return suggestions(0) })
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.Logf("heap: %d MB", memory.HeapAlloc>>20)

	benchLatency(b, "search", func(turn int) error { return ask(http.MethodGet, "issues?q="+url.QueryEscape(w.query(turn)), "") })
	benchLatency(b, "duplicates", duplicates)
	benchLatency(b, "suggestions", suggestions)
	b.Run("baseline-scan", func(b *testing.B) {
		// What any of them would cost with no index: one pass over the texts, for a rare word. It is too slow to repeat often.
		const scans = 3
		began := time.Now()
		for range scans {
			storetest.Must(st.Exec(b.Context(), `SELECT id FROM issues WHERE title ILIKE $1 OR body ILIKE $1 ORDER BY created DESC LIMIT 100`, "%"+w.query(0)+"%"))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(time.Since(began).Seconds()*1000/scans, "mean-ms")
	})
}

func benchLatency(b *testing.B, name string, request func(turn int) error) {
	b.Run(name, func(b *testing.B) {
		var took []time.Duration
		for b.Loop() {
			began := time.Now()
			if err := request(len(took)); err != nil {
				b.Fatal(err)
			}
			took = append(took, time.Since(began))
		}
		slices.Sort(took)
		for unit, percentile := range map[string]int{"p50-ms": 50, "p95-ms": 95, "max-ms": 100} {
			b.ReportMetric(took[(len(took)-1)*percentile/100].Seconds()*1000, unit)
		}
	})
}
