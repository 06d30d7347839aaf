package web_test

import (
	"fmt"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/web"
)

func TestAConflictIsShownFirstAndAMergeIsUndone(t *testing.T) {
	site := demoSite(t)
	w := walk{Browser: browsertest.New(t), t: t}
	w.ExpectRefusals()
	w.Open(site + "/p/demo/clusters?days=30")
	w.Follow(`//a[contains(., "has been modified")]`)
	muted := w.Value("location.href")
	w.Follow(`//button[.="Mute"]`)
	w.goesTo("Bot")
	w.Follow(`//details[@open]//button[.="Approve"]`)
	w.Follow(`//details[@open]//a[contains(., "its cluster")]`)
	w.Submit(`//label[starts-with(., "Other clusters")]/input`, muted)
	w.sees("Nothing has been changed yet", "Conflict:", "is approved, but cluster", "is muted")
	w.Follow(`//button[.="Go ahead"]`)
	w.sees("The clusters are merged", "Muted until", "Merged into this cluster")
	w.Follow(`//button[.="Undo the merge"]`)
	w.sees("The merge is undone", "Muted until", "has been modified")
	if here := w.Value("location.href"); here != muted+"&done=unmerged" {
		t.Errorf("the merge of %s is undone at %s", muted, here)
	}

	w.Follow(`//a[starts-with(., "Write a rule")]`)
	w.Submit(`//input[@name="name"]`, "pool")
	w.sees("The rule is saved")
	w.Submit(`//input[@name="text"]`, "no such text")
	w.Submit(`//input[@name="test"]`, "Test*")
	w.sees("It matches 0 of")
	w.Submit(`//input[@name="name"]`, "pool")
	w.sees("There is already a rule named pool", "has been modified")
	wantParts(t, w.Value(`document.querySelector("[name=text]").value`), "no such text")
	w.Follow(`//a[.="Edit"]`)
	w.Type(`//input[@name="jobs"]`, "ci-*")
	w.Follow(`//button[.="Save the rule"]`)
	w.sees("The rule is saved", "has been modified", "job ci-*")
}

func postDecision(t *testing.T, address, form string) (status int, page string) {
	t.Helper()
	reply, err := http.Post(address, "application/x-www-form-urlencoded", strings.NewReader(form))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	return reply.StatusCode, html.UnescapeString(string(storetest.Must(io.ReadAll(reply.Body))))
}

func TestTheBoxesTakeOnlyClusters(t *testing.T) {
	site := troubledSite(t)
	for given, want := range map[string]string{
		site + "/p/default/runs/2":                "the address of a run",
		site + "/p/default/tests/2?days=7":        "the address of a test",
		site + "/p/default/clusters":              "the address of no cluster",
		site + "/p/other/clusters/2":              "in the project other",
		"https://ci.example/p/default/clusters/2": "another server",
		"https://git.example/o/r/issues/2":        "an issue or a pull request",
		"o/r#2":                                   "an issue or a pull request",
		"-2":                                      "neither a cluster's number nor an address",
		"99":                                      "no cluster 99",
		site + "/p/default/clusters/2?jobs=a,b#merged":   "",
		site + "/api/v1/projects/default/clusters/2":     "",
		site[len("http://"):] + "/p/default/clusters/2/": "",
		" 2, ": "",
	} {
		for path, form := range map[string]url.Values{"/clusters/merge": {"cluster": {"1", given}}, "/rules": {"edit": {"r"}, "text": {"x"}, "cluster": {given}}} {
			if status, page := postDecision(t, site+"/p/default"+path, form.Encode()); (status == http.StatusOK) != (want == "") || !strings.Contains(page, want) {
				t.Errorf("%s with %q answered %d, want %q", path, given, status, want)
			}
		}
	}
}

func TestARuleFromAnOldClusterIsPreviewedWhereItFailed(t *testing.T) {
	site, st, project := newSite(t)
	for i, text := range []string{"the journal is corrupt after a restart", "regional quota for CPUS is exceeded"} {
		storetest.Deliver(t, st, project, &ci.Delivery{Reports: []ci.Report{{Path: "junit.xml", Attempts: []ci.Attempt{{Test: "TestOpen", Status: ci.Failed, Text: text}}}},
			Run: ci.Run{Job: "unit", Build: fmt.Sprint(i), Kind: ci.Periodic, Result: ci.Failure, Started: now.AddDate(0, i-1, 0)}})
	}
	_, page := fetch(site + "/p/default/rules?from=1")
	wantParts(t, page, `value="the journal is corrupt after a restart"`, "It matches <strong>1</strong>")
}

func TestAReaderIsOfferedNoFormThatWouldRefuseThem(t *testing.T) {
	admin, st, _ := newSite(t)
	if err := demo.Load(t.Context(), st, "demo", silent{}, now); err != nil {
		t.Fatal(err)
	}
	for path, form := range map[string]string{"/clusters/merge": "cluster=1&cluster=2&accept_conflicts=1", "/clusters/1/mute": "until=2999-01-01", "/rules": "name=r&text=nothing"} {
		if status, _ := postDecision(t, admin+"/p/demo"+path, form); status != http.StatusOK {
			t.Fatalf("%s answered %d", path, status)
		}
	}
	router := chi.NewRouter()
	web.Mount(router, storetest.Query(st), web.Options{Log: slog.New(slog.DiscardHandler)})
	reader := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		router.ServeHTTP(w, r.WithContext(auth.With(r.Context(), auth.Rights{Grants: []auth.Grant{{Project: "demo", Scope: auth.Read}}})))
	}))
	defer reader.Close()
	forms := regexp.MustCompile(`(?s)<form[^>]*method="post"[^>]*>.*?</form>|<button[^>]*formmethod`)
	edits := func(page string) (n int) {
		for _, form := range forms.FindAllString(page, -1) {
			if strings.Contains(form, "<button") && !strings.Contains(form, "/search") {
				n++
			}
		}
		return n
	}
	for path, advice := range map[string]string{"/clusters": "", "/clusters/1": "as a triager", "/rules?text=x": "as a triager", "/bot": "as a triager", "/issues/example/orchard/3": "as a triager"} {
		_, full := fetch(admin + "/p/demo" + path)
		if status, page := fetch(reader.URL + "/p/demo" + path); status != http.StatusOK || edits(page) > 0 || edits(full) == 0 || !strings.Contains(page, advice) {
			t.Errorf("%s answered %d, with %d forms for a reader and %d for an admin", path, status, edits(page), edits(full))
		}
	}
}
