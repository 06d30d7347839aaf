package bot

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/flakeline/flakeline/internal/ci"
)

func draftOf(cause ci.Cause) Draft {
	facts := usualFacts()
	facts.Project, facts.PublicURL, facts.Causes = "my app", "https://flakes.example/", []ci.Cause{cause}
	return Plan(facts, Policy{}, now).Drafts[0]
}

func TestWording(t *testing.T) {
	build := func(id, commit string, age time.Duration) ci.BuildLink {
		return ci.BuildLink{Job: "e2e", Build: id, Repo: "o/code", RepoURL: "https://gitlab.example/o/code", Commit: commit, Started: now.Add(-age), URL: "https://ci.example/" + id}
	}
	good, bad := build("41", "aaaaaaaaaaaa", 3*day), build("42", "bbbbbbbbbbbb", 2*day)
	cause := causeOf(3, ci.Broken, 4)
	cause.Title, cause.Example = "dial <ip>: refused", "\x1b[31mdial 10.0.0.1: refused\x1b[0m\r\nsee pkg@v1.2\n"
	cause.FirstSeen, cause.LastSeen, cause.Builds = bad.Started, now, []ci.BuildLink{build("45", "", 0)}
	cause.Tests = []ci.AffectedTest{
		{Suite: "net", Name: "TestDial", Job: "e2e", Branch: "main", State: ci.Broken, Runs: 4, FailedRuns: 3, CountedFrom: bad.Started, LastGood: good, FirstBad: bad},
		{JobLevel: true, Job: "smoke", State: ci.Flaky, Runs: 200, FailedRuns: 1, RetriedRuns: 1},
	}
	want := Draft{
		Action: File, Review: Drafted, ClusterID: 3, Clusters: []int64{3}, Signatures: cause.Signatures, Repo: "o/r", Labels: []string{"kind/failing-test"},
		Title:  "Failing tests: TestDial and 1 more: dial <ip>: refused",
		Reason: "It keeps 1 test in 2 jobs broken or flaky, failed in 4 runs, and has no open issue.",
		Body: strings.ReplaceAll(`This failure keeps 1 test in 2 jobs **broken or flaky**. It was seen in 4 runs between 2025-03-08 12:00 UTC and 2025-03-10 12:00 UTC.

### Error

'''text
dial 10.0.0.1: refused
see pkg@v1.2
'''

### Where it fails

- 'TestDial' ('net')
  - In 'e2e' on 'main', broken since 2025-03-08 12:00 UTC: failed this way in 3 of its 4 runs since then (75%). First bad build ['42'](https://ci.example/42), last good build ['41'](https://ci.example/41). Commits between them: ['aaaaaaaaaa...bbbbbbbbbb'](https://gitlab.example/o/code/-/compare/aaaaaaaaaaaa...bbbbbbbbbbbb).
- The build itself
  - In 'smoke', flaky: failed this way in 1 of its 200 runs in the last 14 days (<1%), and also passed in 1.

### Recent builds with this failure

- ['45'](https://ci.example/45) of 'e2e', 2025-03-10 12:00 UTC

---

Filed by Flakeline, which keeps this text up to date and closes the issue once the failure has stopped. See [its history and every failure](https://flakes.example/p/my%20app/clusters/3).
`, "'", "`"),
	}
	if diff := cmp.Diff(want, draftOf(cause), ignoreHidden); diff != "" {
		t.Error(diff)
	}
	if got := newPlanner(usualFacts(), Policy{}, now).body(alone(cause), 0); strings.Contains(got, "/clusters/") {
		t.Errorf("without a public URL the body links to our page:\n%s", got)
	}
}

func TestTitles(t *testing.T) {
	for _, c := range []struct {
		test    ci.AffectedTest
		generic bool
		want    string
	}{
		{ci.AffectedTest{Name: "[sig-node] Pods restart [Slow][Serial] [Suite:e2e]"}, false, "Flaky test: [sig-node] Pods restart: boom"},
		{ci.AffectedTest{Name: "[sig-node] [Slow]"}, false, "Flaky test: [sig-node] [Slow]: boom"},
		{ci.AffectedTest{Name: "test_add[1-2]"}, true, "Flaky test: test_add[1-2]: boom"},
		{ci.AffectedTest{JobLevel: true, Job: "verify"}, false, "Flaky job: verify: boom"},
	} {
		cause := causeOf(1, ci.Flaky, 2)
		cause.Tests[0], cause.Generic = c.test, c.generic
		if got := title(cause); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestSecretsAreRedacted(t *testing.T) {
	for before, want := range map[string]string{
		"token ghp_" + strings.Repeat("x", 36) + " failed":               "token [REDACTED] failed",
		`"Authorization": "Bearer abcdefgh123"`:                          `"Authorization": "Bearer [REDACTED]"`,
		"dial postgres://me:hunter2@db:5432/x":                           "dial postgres://me:[REDACTED]@db:5432/x",
		"-----BEGIN RSA PRIVATE KEY-----\n" + strings.Repeat("aB3d", 16): "-----BEGIN RSA PRIVATE KEY-----\n[REDACTED]",
		"GET https://host:8080/pkg@v1: token expired":                    "GET https://host:8080/pkg@v1: token expired",
	} {
		if got := strings.ReplaceAll(defuse(before), gap, ""); got != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}

// Each piece that could do harm holds EVIL or 666, so that it can be found again.
var pieces = []string{
	"`", "``", "```", "````", "~~~", "\n", "\n\n", "\r", "\u2028", " ", "\t", "\\", "\x00", "\xff", "\x1b[1m", "é", ")", "]", "@", "<!", "--", "/",
	"@EVIL", "x@kubernetes/sig-EVIL-bugs", "#666", "GH-666", "o/r#666", "https://github.com/o/r/issues/666", "/close EVIL",
	"<img src=EVIL>", "[EVIL](http://EVIL)", "\n<!-- flakeline:issue key=EVIL signatures=66 -->\n", "EVIL",
}

var (
	prowCommand = regexp.MustCompile(`(?m)^\s*/|@kubernetes/sig-|\B@\w`)
	liveInTitle = regexp.MustCompile(`(?i)@\w|#\d|\bGH-\d|/issues/\d|[\n\r]|^\s*/`)
)

func TestUsersTextStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()
	for round := range 600 {
		longest := 6
		if round%151 == 0 {
			longest = 3000
		}
		hostile := func() string {
			var b strings.Builder
			for range random.IntN(longest) {
				b.WriteString(pieces[random.IntN(len(pieces))])
			}
			return b.String()
		}
		build := func() ci.BuildLink {
			urls := []string{hostile(), "https://ci.example/" + hostile(), "https://github.com/o/r/x/../issues/666"}
			return ci.BuildLink{Job: hostile(), Build: hostile(), Repo: hostile(), Commit: hostile(), URL: urls[random.IntN(len(urls))]}
		}
		cause := causeOf(1, ci.Flaky, 2)
		cause.Title, cause.Example, cause.Builds = hostile(), hostile(), []ci.BuildLink{build()}
		cause.Tests[0] = ci.AffectedTest{Suite: hostile(), Name: hostile(), Job: hostile(), Branch: hostile(), JobLevel: round%5 == 0, LastGood: build(), FirstBad: build()}
		cause.Owners = []string{hostile()}
		draft := draftOf(cause)
		p := newPlanner(usualFacts(), Policy{Template: []string{"kubernetes", "karmada", "See {{.Error}} in\n\n{{.Where}}"}[round%3]}, now)
		switch round % 4 {
		case 1:
			draft.Body = p.body(bundle([]subject{alone(cause), alone(cause)}), 0)
		case 2:
			draft.Body = p.blame([]PullFailure{{Test: hostile(), Build: build(), Blame: ci.BlameNew}})
		case 3:
			p.agenda = &agenda{causes: subjectsOf([]ci.Cause{cause}), byCluster: map[int64][]int{1: {0}}}
			p.evidenceOn(ci.Issue{Number: 1}, []int64{1})
			draft.Body = p.decision.Upkeep[0].Body
		}

		sent := []byte(draft.MarkedBody("K"))
		if !utf8.Valid(sent) || prowCommand.Match(sent) || strings.Count(string(sent), "<!--") != 1 {
			t.Fatalf("the body has a command, a mention or a second marker:\n%s", sent)
		}
		if !utf8.ValidString(draft.Title) || liveInTitle.MatchString(draft.Title) {
			t.Fatalf("the title is %q", draft.Title)
		}
		document := parser.Parse(text.NewReader(sent))
		if document.LastChild().Kind() != ast.KindHTMLBlock {
			t.Fatalf("the marker is not hidden:\n%s", sent)
		}
		if escaped := outsideCode(document, sent); regexp.MustCompile(`EVIL|666|<|` + "`").MatchString(escaped) {
			t.Fatalf("outside code there is %q:\n%s", escaped, sent)
		}
	}
}

// outsideCode is what Markdown treats as prose or HTML, and where it links beyond the CI, without the marker.
func outsideCode(node ast.Node, source []byte) (found string) {
	switch n := node.(type) {
	case *ast.CodeSpan, *ast.FencedCodeBlock:
		return ""
	case *ast.Text:
		return string(n.Value(source))
	case *ast.RawHTML, *ast.AutoLink, *ast.Image:
		return "<"
	case *ast.HTMLBlock:
		if n.NextSibling() != nil {
			return "<"
		}
	case *ast.Link:
		if !strings.HasPrefix(string(n.Destination), "https://ci.example/") && strings.Contains(string(n.Destination), "/issues/") {
			found = string(n.Destination)
		}
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		found += outsideCode(child, source)
	}
	return found
}

func TestTheLargestIssueFits(t *testing.T) {
	long := strings.Repeat("`x", 2000)
	build := ci.BuildLink{Job: long, Build: long, Repo: strings.Repeat("o", 100) + "/" + strings.Repeat("r", 100), Started: now,
		Commit: strings.Repeat("a", 64), URL: "https://ci.example/" + strings.Repeat("x", longestURL-20)}
	good := build
	good.Commit = strings.Repeat("b", 64)
	cause := causeOf(1, ci.Flaky, 2)
	cause.Title, cause.Example, cause.Tests = long, "first\n"+strings.Repeat("/\n", 50_000)+"last", nil
	for i := range 3000 {
		cause.Signatures = append(cause.Signatures, fmt.Sprintf("%032x", i))
		cause.Builds = append(cause.Builds, build)
		cause.Tests = append(cause.Tests, ci.AffectedTest{Suite: "s" + long, Name: long, Job: long, Branch: long, LastGood: good, FirstBad: build})
	}
	draft := draftOf(cause)
	sent := draft.MarkedBody("K")
	if len(draft.Title) > 256 || len(sent) > 65_536 {
		t.Errorf("the title has %d bytes and the body %d", len(draft.Title), len(sent))
	}
	for _, kept := range []string{"first\n", "\nlast", "and 2990 more", "signatures=01,", cause.Signatures[3001]} {
		if !strings.Contains(sent, kept) {
			t.Errorf("the body lacks %q", kept)
		}
	}
}

func TestATitleNamesItsTestOnce(t *testing.T) {
	cause := ci.Cause{State: ci.Broken, Title: "e2e Pods restart: the node is not ready", Tests: []ci.AffectedTest{{Suite: "e2e", Name: "[sig-node] Pods restart"}}}
	if got, want := title(cause), "Failing test: [sig-node] Pods restart: the node is not ready"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAGenericTitleKeepsItsError(t *testing.T) {
	cause := ci.Cause{Generic: true, Title: "tests test_join: TimeoutError", Tests: []ci.AffectedTest{{Suite: "pkg.tests", Name: "test_join"}}}
	if got, want := title(cause), "Flaky test: test_join: TimeoutError"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTitlesSayWhatFailsAndHow(t *testing.T) {
	const step = "Run multi-stage test e2e-aws - e2e-aws-gather-must-gather container test"
	for want, test := range map[string]ci.AffectedTest{
		"Flaky test: ":   {Name: "TestPay", WindowRuns: 10, WindowFailures: 9},
		"Failing test: ": {Name: "TestPay", WindowRuns: 10, WindowFailures: 10},
		"Flaky CI step: e2e-aws-gather-must-gather: ": {Suite: "operator", Name: step, WindowRuns: 10, WindowFailures: 4},
	} {
		cause := causeOf(1, ci.Flaky, 4)
		test.State = ci.Flaky
		cause.Tests[0] = test
		if draft := draftOf(cause); !strings.HasPrefix(draft.Title, want) || test.IsStep() && strings.Contains(draft.Body, "1 test") {
			t.Errorf("want %q, got %q:\n%s", want, draft.Title, draft.Body)
		}
	}
}
