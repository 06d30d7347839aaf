package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// The numbers of the issues that wait for a triager. Those before them teach the labels.
const crash, wish, twin, lookalike, otherCrash, outsider = 161, 162, 163, 164, 165, 166

// newTracker starts a server with a live bot on a tracker that has a queue to work, and one failure.
func newTracker(t *testing.T, flags ...string) (*machine, *server) {
	m := newMachine(t)
	m.github.AddRepo(repo)
	m.github.SetAssociation(repo, "ann", "MEMBER")
	opened := time.Now().Add(-30 * 24 * time.Hour)
	add := func(issue ci.Issue) {
		opened = opened.Add(time.Hour)
		issue.Created, issue.Author.Login = opened, fmt.Sprint("user", opened.Unix())
		m.github.AddIssue(repo, issue)
	}
	for i := range crash / 2 {
		add(ci.Issue{Title: fmt.Sprintf("Crash in module%d", i), Body: fmt.Sprintf("It panics with a stack trace in step%d.", i), Labels: []string{"kind/bug"}, State: ci.IssueClosed})
		add(ci.Issue{Title: fmt.Sprintf("Support format%d", i), Body: fmt.Sprintf("It would be nice to have option%d.", i), Labels: []string{"kind/feature"}, State: ci.IssueClosed})
	}
	const ledger = "The orchard exporter panics with a stack trace, and drops the harvest ledger when a basket overflows."
	add(ci.Issue{Title: "Crash in the orchard exporter", Body: ledger})
	add(ci.Issue{Title: "Support orchard maps", Body: "It would be nice to have them."})
	add(ci.Issue{Title: "Crash in the orchard exporter", Body: ledger})
	add(ci.Issue{Title: "Crash in the orchard exporter", Body: ledger})
	add(ci.Issue{Title: "Crash in the orchard ladder", Body: "It panics with a stack trace on the top rung."})
	add(ci.Issue{Title: "Crash in the cellar", Body: "It panics with a stack trace among the barrels."})
	report := filepath.Join(t.TempDir(), "junit.xml")
	writeFile(t, report, red)
	wantParts(t, m.ingest(report, "github:"+repo), "166 issues, 166 new or changed")
	s := m.serve(append(flags, "--bot", "live", "--bot-repo", repo, "github:"+repo)...)
	s.text(fmt.Sprintf("api/v1/projects/default/issues/%s/%d/suggestions", repo, crash)) // It waits for the labels to be learnt.
	return m, s
}

func (m *machine) newToken(scope string) string {
	return strings.TrimSpace(string(storetest.Must(m.command("flakeline-admin", "token", "create", "--scope", scope, "--name", scope+"r").Output())))
}

func (m *machine) wantIssue(number int, want string) {
	m.t.Helper()
	issue := m.github.Issues(repo)[number-1]
	if got := fmt.Sprint(issue.State, " ", issue.Labels, issue.Assignees, " ", issue.DuplicateOf); got != want {
		m.t.Errorf("#%d is %s, want %s", number, got, want)
	}
}

func TestATriagerWorksAQueue(t *testing.T) {
	// The server must know its public address before it has one of its own, so a proxy stands before it.
	proxy := httptest.NewUnstartedServer(nil)
	t.Cleanup(proxy.Close)
	m, s := newTracker(t, "--public-url", "http://"+proxy.Listener.Addr().String(), "--github-client-id", "the-app", "--github-client-secret", "its-secret")
	proxy.Config.Handler = httputil.NewSingleHostReverseProxy(storetest.Must(url.Parse(s.url)))
	proxy.Start()
	s.url = proxy.URL + "/"
	m.github.AddOAuthApp("the-app", "its-secret")
	m.github.SetRole(repo, "ann", "triage")
	m.github.SetVisitor("ann")
	browser := browsertest.New(t)
	browser.ExpectRefusals()
	browser.Open(s.url + "sign-in")
	browser.Follow(`//a[.="Sign in with GitHub"]`)
	queue := s.url + "p/default/issues?queue=needs-triage&q=orchard"
	wantPage := func(parts ...string) {
		t.Helper()
		wantParts(t, browser.Value(`location.href + "\n" + document.querySelector("main").innerText`), parts...)
	}
	at := func(number int) string { return fmt.Sprintf("/%d?", number) }

	// From issue to issue, by keyboard.
	browser.Open(queue)
	browser.CheckAccessibility()
	wantPage("5 issues", "apply the first label")
	browser.Press("j")
	browser.PressAndLoad("o")
	browser.CheckAccessibility()
	browser.PressAndLoad("l")
	m.wantIssue(crash, "open [kind/bug] [] 0")
	wantPage(at(wish), "q=orchard", "The label is applied.")
	browser.PressAndLoad("x")
	wantPage(at(twin), "Dismissed: the label kind/feature")
	browser.PressAndLoad("u")
	wantPage(at(wish), "The suggestion is back.")
	browser.PressAndLoad("axl-nobody\r") // Keys that are typed into a field do nothing.
	wantPage("GitHub did not assign xl-nobody")
	browser.Follow(`//a[.="Go back"]`)
	browser.PressAndLoad("a@ann\r")
	m.wantIssue(wish, "open [] [ann] 0")
	wantPage(at(twin), "assigned to ann")
	writes := len(m.github.Writes())
	browser.Value(`["ctrlKey", "altKey", "metaKey", "shiftKey", "repeat"].map(held => document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "l", bubbles: true, [held]: true})))`)
	browser.Press("d")
	if got := browser.Value("document.activeElement.value"); got != fmt.Sprint("#", crash) {
		t.Errorf("the original is %q", got)
	}
	browser.PressAndLoad("\r")
	if m.wantIssue(twin, fmt.Sprint("closed [] [] ", crash)); len(m.github.Writes()) != writes+1 {
		t.Errorf("the writes were %+v", m.github.Writes())
	}
	wantPage(at(lookalike), "closed as a duplicate")

	// From row to row.
	browser.Open(s.url + "p/default/issues?queue=likely-duplicates&q=exporter")
	wantPage("1 issue\n")
	browser.PressAndLoad("jn")
	wantPage("0 issues", "The suggestion is dismissed.")
	browser.Open(queue)
	browser.PressAndLoad("jjl")
	m.wantIssue(lookalike, "open [kind/bug] [] 0")
	browser.PressAndLoad("m")
	m.wantIssue(otherCrash, "open [] [ann] 0")
	wantPage("2 issues")
	browser.Resize(360)
	if browser.Value("document.documentElement.scrollWidth <= innerWidth") != "true" {
		t.Error("the queue is wider than a phone")
	}

	// Without JavaScript, and on to the end of the queue.
	browser.DisableScripts()
	browser.Open(fmt.Sprintf("%sp/default/issues/%s/%d?queue=needs-triage&q=orchard", s.url, repo, lookalike))
	browser.Submit(`//*[@id="triage"]//input[@name="original"]`, m.github.Issues(repo)[otherCrash-1].URL+"#issuecomment-1")
	m.wantIssue(lookalike, fmt.Sprint("closed [kind/bug] [] ", otherCrash))
	wantPage("/issues?", "1 issue\n")
	browser.Open(s.url + "p/default/clusters/1")
	browser.Follow(`//button[starts-with(., "File its issue")]`)
	wantPage("The issue is filed", fmt.Sprint("Issue #", outsider+1), "file issue")
	wantParts(t, m.github.Issues(repo)[outsider].Body, "the lock file is stale", "<!-- flakeline:issue")
	m.wantIssue(outsider, "open [] [] 0")
	wantParts(t, s.text("p/default/bot/log"), "Asked for by github:ann", "Assign ann.")
}

func TestAPageSaysWhyTheBotMayNotWrite(t *testing.T) {
	m, s := newTracker(t)
	page := fmt.Sprintf("p/default/issues/%s/%d", repo, crash)
	wantBarred := func(why string) {
		t.Helper()
		for _, path := range []string{page, "p/default/issues?queue=needs-triage", "p/default/clusters/1"} {
			text := s.text(path)
			if wantParts(t, text, why, `href="`+githubtest.WebURL+"/"+repo+"/issues/"); strings.Contains(text, `/assign`) || strings.Contains(text, "File its issue") {
				t.Errorf("%s offers a write", path)
			}
		}
	}
	s.token = m.newToken("read")
	wantBarred("Only a triager")
	s.stop()
	s = m.serve("github:" + repo)
	wantBarred("The bot is not live")
	wantParts(t, s.text(page), "Dismiss kind/bug")
	wantParts(t, s.post(http.StatusConflict, fmt.Sprintf("issues/%s/%d/labels", repo, crash), `{"label": "kind/bug"}`), "not live")
	if writes := m.github.Writes(); len(writes) > 0 {
		t.Errorf("the writes were %+v", writes)
	}
}

// post sends JSON to the default project's API, and returns the answer.
func (s *server) post(status int, path, body string) string {
	s.t.Helper()
	request := storetest.Must(http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+"api/v1/projects/default/"+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	reply, err := s.do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer reply.Body.Close()
	answer := string(storetest.Must(io.ReadAll(reply.Body)))
	if reply.StatusCode != status {
		s.t.Errorf("%s answered %d: %s", path, reply.StatusCode, answer)
	}
	return answer
}

func TestATriagersProgramActsThroughTheAPI(t *testing.T) {
	m, s := newTracker(t)
	s.token = m.newToken("triage")
	issue := fmt.Sprintf("issues/%s/%d/", repo, twin)
	suggestsBug := func() bool {
		return slices.ContainsFunc(get[api.IssueSuggestions](s, issue+"suggestions").Labels, func(l api.SuggestedLabel) bool { return l.Name == "kind/bug" })
	}
	wantParts(t, s.post(http.StatusOK, issue+"dismiss", `{"label": "kind/bug"}`), `"dismissed":[{"label":"kind/bug"}]`)
	export := filepath.Join(t.TempDir(), "issues.jsonl")
	writeFile(t, export, s.text("api/v1/projects/default/issues/export?format=jsonl"))
	m.ingest(export)
	dismissed := !suggestsBug()
	if s.post(http.StatusOK, issue+"restore", `{"label": "kind/bug"}`); !dismissed || !suggestsBug() {
		t.Errorf("dismissed: %v, and then restored: %v", dismissed, suggestsBug())
	}
	s.post(http.StatusUnprocessableEntity, issue+"dismiss", `{}`)
	s.post(http.StatusUnprocessableEntity, issue+"labels", `{"label": "kind/typo"}`)
	wantParts(t, s.post(http.StatusOK, issue+"labels", `{"label": "kind/bug"}`), `"changed":true`, `"labels":["kind/bug"]`)
	wantParts(t, s.post(http.StatusOK, issue+"labels", `{"label": "kind/bug"}`), `"changed":false`)
	s.post(http.StatusOK, issue+"assignees", `{"login": "ann"}`)
	wantParts(t, s.post(http.StatusOK, issue+"close-as-duplicate", fmt.Sprintf(`{"original": %d}`, crash)), fmt.Sprint(`"duplicate_of":`, crash))
	m.wantIssue(twin, fmt.Sprint("closed [kind/bug] [ann] ", crash))
	wantParts(t, s.text(fmt.Sprintf("p/default/issues?done=closed&on=%s%%23%d", repo, twin)), fmt.Sprint("in favour of #", crash))
	wantParts(t, s.post(http.StatusOK, "clusters/1/issue", ""), `"filed":true`)
	wantParts(t, s.post(http.StatusOK, "clusters/1/issue", ""), `"filed":false`, fmt.Sprint(`"number":`, outsider+1))
	wantParts(t, s.text("api/v1/projects/default/audit"), "dismiss_suggestion", "restore_suggestion", "close_duplicate", "file_issue")
}
