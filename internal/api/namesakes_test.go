package api_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
)

// sentReport is one upload. Its build is also its hour and its commit.
type sentReport struct {
	build       int
	query, body string
}

func (c *client) deliver(r sentReport) {
	c.t.Helper()
	started := time.Now().UTC().Truncate(24 * time.Hour).Add(time.Duration(r.build-72) * time.Hour)
	if !strings.Contains(r.query, "job=") {
		r.query += "&job=unit"
	}
	call[api.Uploaded](c, http.MethodPost, fmt.Sprintf("uploads?build=%d&commit=c%d&branch=main&started=%s&%s",
		r.build, r.build, started.Format(time.RFC3339), r.query), r.body)
}

// caseOf writes a test case with further attributes. It fails if its name ends in !.
func caseOf(suite, name, attributes string) string {
	name, fails := strings.CutSuffix(name, "!")
	body := ""
	if fails {
		body = "<failure>the lock of the ledger is stale</failure>"
	}
	return fmt.Sprintf(`<testcase classname=%q name=%q %s>%s</testcase>`, suite, name, attributes, body)
}

func suiteOf(name string, cases ...string) string {
	return fmt.Sprintf(`<testsuite name=%q>%s</testsuite>`, name, strings.Join(cases, ""))
}

func inFile(name, file string) string {
	return suiteOf("all", caseOf("cart", name, `file="`+file+`"`))
}

func inBuilds(count int, reports func(build int) []sentReport) (sent []sentReport) {
	for build := range count {
		for _, r := range reports(build) {
			r.build = build
			sent = append(sent, r)
		}
	}
	return sent
}

// tests has a line for each test, with its failures and runs in all jobs.
func (c *client) tests(label func(api.Test) string) (lines []string) {
	sums := map[int32]api.Test{}
	for _, t := range all[api.Test](c, "tests?q=") {
		t.Failures, t.Runs = t.Failures+sums[t.ID].Failures, t.Runs+sums[t.ID].Runs
		sums[t.ID] = t
	}
	for _, t := range sums {
		lines = append(lines, fmt.Sprintf("%s %d/%d", label(t), t.Failures, t.Runs))
	}
	slices.Sort(lines)
	return lines
}

func origin(t api.Test) string { return orDash(t.Origin) }

func TestATestHasOneHistoryInAnyOrderOfUploads(t *testing.T) {
	until := func(build, limit int, before, after string) string {
		if build < limit {
			return before
		}
		return after
	}
	for name, test := range map[string]struct {
		reports func(build int) []sentReport
		label   func(api.Test) string
		want    []string
	}{
		"two files in two shards": {reports: func(int) []sentReport {
			return []sentReport{{query: "shard=1", body: inFile("adds!", "a.test.js")}, {query: "shard=2", body: inFile("adds", "b.test.js")}}
		}, want: []string{"a.test.js 6/6", "b.test.js 0/6"}},
		"two files in two jobs": {reports: func(int) []sentReport {
			return []sentReport{{query: "job=a", body: inFile("adds!", "a.test.js")}, {query: "job=b", body: inFile("adds", "b.test.js")}}
		}, want: []string{"a.test.js 6/6", "b.test.js 0/6"}},
		"two files that take turns": {reports: func(build int) []sentReport {
			return []sentReport{{body: until(build%2, 1, inFile(until(build, 1, "adds", "adds!"), "a.test.js"), inFile("adds", "b.test.js"))}}
		}, want: []string{"a.test.js 2/3", "b.test.js 0/3"}},
		"a file that is the failure's": {reports: func(build int) []sentReport {
			return []sentReport{{body: until(build%2, 1, inFile("adds!", "helper.js"), inFile("adds", "b.test.js"))}}
		}, want: []string{"- 3/6"}},
		"Jest's files in any order": {reports: func(build int) []sentReport {
			red, green := suiteOf("API", caseOf("API works", "API works!", "")), suiteOf("API", caseOf("API works", "API works", ""))
			return []sentReport{{body: `<testsuites name="jest tests">` + until(build%2, 1, red+green, green+red) + `</testsuites>`}}
		}, want: []string{"API #2 6/6", "API 0/6"}},
		"named reports": {reports: func(int) []sentReport {
			return []sentReport{{query: "name=a.xml", body: `<testsuites name="web">` + inFile("adds!", "a.js") + `</testsuites>`},
				{query: "name=b.xml", body: `<testsuites name="api">` + inFile("adds", "a.js") + `</testsuites>`}}
		}, want: []string{"api » all 0/6", "web » all 6/6"}},
		"a report named after its machine": {reports: func(build int) []sentReport {
			return []sentReport{{body: `<testsuites name="` + until(build%2, 1, "alpha", "beta") + `">` + inFile("adds", "a.js") + `</testsuites>`}}
		}, want: []string{"- 0/6"}},
		"Maven modules": {reports: func(int) []sentReport {
			return []sentReport{{query: "name=api/target/surefire-reports/a.xml", body: suiteOf("App", caseOf("App", "loads!", ""))},
				{query: "name=worker/target/surefire-reports/a.xml", body: suiteOf("App", caseOf("App", "loads", ""))}}
		}, want: []string{"api » App 6/6", "worker » App 0/6"}},
		"a file that moves": {reports: func(build int) []sentReport {
			return []sentReport{{body: until(build, 3, inFile("adds!", "a.test.js"), inFile("adds", "b.test.js"))}}
		}, label: func(t api.Test) string { return orDash(t.File) }, want: []string{"b.test.js 3/6"}},
		"a report that begins to tell files": {reports: func(build int) []sentReport {
			return []sentReport{{body: until(build, 3, suiteOf("all", caseOf("cart", "adds!", "")), inFile("adds", "a.test.js"))}}
		}, want: []string{"- 3/6"}},
		"a checkout for each build": {reports: func(build int) []sentReport {
			return []sentReport{{body: inFile("adds", fmt.Sprintf("/srv/agent-%d/shop/a.test.js", build%2))}}
		}, want: []string{"- 0/6"}},
		"enclosing suites": {reports: func(int) []sentReport {
			return []sentReport{{query: "shard=1", body: suiteOf("guest", caseOf("cart", "adds!", ""))}, {query: "shard=2", body: suiteOf("member", caseOf("cart", "adds", ""))}}
		}, want: []string{"guest 6/6", "member 0/6"}},
		"two Go modules": {reports: func(int) []sentReport {
			return []sentReport{{query: "job=a", body: suiteOf("", caseOf("github.com/o/a/util", "TestSum!", ""))},
				{query: "job=b", body: suiteOf("", caseOf("github.com/o/b/util", "TestSum", ""))}}
		}, want: []string{"github.com/o/a 6/6", "github.com/o/b 0/6"}},
		"a module's next version": {reports: func(build int) []sentReport {
			return []sentReport{{body: suiteOf("", caseOf(until(build, 3, "github.com/o/a/util", "github.com/o/a/v2/util"), "TestSum", ""))}}
		}, label: func(t api.Test) string { return t.Suite }, want: []string{"github.com/o/a/v2/util 0/6"}},
		"tags in two shards": {reports: func(int) []sentReport {
			return []sentReport{{query: "shard=1", body: suiteOf("", caseOf("e2e", "[It] mounts a disk [Slow]!", ""))}, {query: "shard=2", body: suiteOf("", caseOf("e2e", "[It] mounts a disk", ""))}}
		}, label: func(t api.Test) string { return t.Name }, want: []string{"[It] mounts a disk 0/6", "[It] mounts a disk [Slow] 6/6"}},
		"two repositories": {reports: func(int) []sentReport {
			return []sentReport{{query: "job=a&repo=o/a", body: inFile("adds!", "a.test.js")}, {query: "job=b&repo=o/b", body: inFile("adds", "a.test.js")}}
		}, want: []string{"o/a 6/6", "o/b 0/6"}},
		"a port that changes": {reports: func(build int) []sentReport {
			return []sentReport{{body: suiteOf("", caseOf("net", fmt.Sprintf("TestDial/127.0.0.1:%d!", 40000+build*37), ""))}}
		}, want: []string{"- 6/6"}},
		"two ports that change": {reports: func(build int) []sentReport {
			return []sentReport{{body: suiteOf("", caseOf("net", fmt.Sprintf("TestDial/127.0.0.1:%d!", 40000+build*37), ""),
				caseOf("net", fmt.Sprintf("TestDial/127.0.0.1:%d", 50000+build*37), ""))}}
		}, want: []string{"- 0/6", "- 6/6"}},
		"a path and a time that change": {reports: func(build int) []sentReport {
			return []sentReport{{body: suiteOf("", caseOf("disk", fmt.Sprintf("writes /tmp/x%dq/a.db at 2025-03-20T10:0%d:00Z", build, build), ""))}}
		}, want: []string{"- 0/6"}},
		"fixed ports in one report": {reports: func(int) []sentReport {
			return []sentReport{{body: suiteOf("", caseOf("net", "dials host:8080!", ""), caseOf("net", "dials host:9090", ""))}}
		}, label: func(t api.Test) string { return t.Name }, want: []string{"dials host:8080 6/6", "dials host:9090 0/6"}},
		"fixed dates in two shards": {reports: func(int) []sentReport {
			return []sentReport{{query: "shard=1", body: suiteOf("", caseOf("tax", "due 2024-02-29!", ""))}, {query: "shard=2", body: suiteOf("", caseOf("tax", "due 2024-12-31", ""))}}
		}, label: func(t api.Test) string { return t.Name }, want: []string{"due 2024-02-29 6/6", "due 2024-12-31 0/6"}},
		"fixed ports in two jobs": {reports: func(int) []sentReport {
			return []sentReport{{query: "job=a", body: suiteOf("", caseOf("net", "dials host:8080!", ""))}, {query: "job=b", body: suiteOf("", caseOf("net", "dials host:9090", ""))}}
		}, label: func(t api.Test) string { return t.Name }, want: []string{"dials host:8080 6/6", "dials host:9090 0/6"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sent, label := inBuilds(6, test.reports), test.label
			if label == nil {
				label = origin
			}
			for seed := range uint64(3) {
				c := newClient(t, nil)
				for _, r := range sent {
					c.deliver(r)
				}
				if got := c.tests(label); !slices.Equal(got, test.want) {
					t.Errorf("order %d: got %q, want %q", seed, got, test.want)
				}
				rand.New(rand.NewPCG(seed, 1)).Shuffle(len(sent), func(i, j int) { sent[i], sent[j] = sent[j], sent[i] })
			}
		})
	}
}

func TestATestKeepsItsIDWhenANamesakeAppears(t *testing.T) {
	c := newClient(t, nil)
	c.deliver(sentReport{body: inFile("adds", "z.test.js")})
	id := all[api.Test](c, "tests?q=")[0].ID
	c.deliver(sentReport{build: 1, query: "shard=1", body: inFile("adds!", "a.test.js")})
	c.deliver(sentReport{build: 1, query: "shard=2", body: inFile("adds", "z.test.js")})
	wantLines(t, c.tests(func(t api.Test) string { return fmt.Sprint(origin(t), " ", t.ID == id) }), asItIs, "a.test.js false 1/1", "z.test.js true 0/2")
	wantLines(t, all[api.Test](c, "tests?q=a.test.js"), origin, "a.test.js")
}

func TestAliasesRenameNamesakesEachByItself(t *testing.T) {
	c := newClient(t, nil)
	for _, r := range inBuilds(4, func(build int) []sentReport {
		name := []string{"adds", "sums"}[build/2]
		return []sentReport{{query: "shard=1", body: inFile(name+"!", "a.test.js")}, {query: "shard=2", body: inFile(name, "b.test.js")}}
	}) {
		c.deliver(r)
	}
	c.configure(`test_aliases: [{name: adds, new_name: sums}]`)
	wantLines(t, c.tests(func(t api.Test) string { return t.Name + " " + origin(t) }), asItIs, "sums a.test.js 4/4", "sums b.test.js 0/4")
}
