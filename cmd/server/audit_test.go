package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/notify"
	"github.com/flakeline/flakeline/internal/notify/news"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/auditdb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/web"
)

// load gives the project five causes that are broken, with a draft each, issues 1 to 4, and a live bot that files nothing unasked.
func (m *team) load() {
	ctx, runner := m.t.Context(), storetest.Runner(m.store)
	project := pipeline.Project{Project: storetest.Must(m.store.Project(ctx, "default")), Repos: []string{orchard}, Bot: pipeline.BotSettings{Mode: bot.ModeLive, Repo: orchard, Policy: config.Bot{Approval: true}.Policy()}}
	for build := range 12 {
		storetest.Deliver(m.t, m.store, project.Project, storetest.BareRun(build, time.Now().Add(time.Duration(build-12)*time.Hour), func(test int) bool {
			return test < 5 && build > test+2
		}))
	}
	for _, title := range []string{"Pears ripen twice", "Apples fall upwards", "Plums have no stone"} {
		m.github.AddIssue(orchard, ci.Issue{Title: title})
	}
	m.github.AddIssue(orchard, ci.Issue{Title: "Quinces are sour", Labels: []string{"bug"}})
	m.github.SetAssociation(orchard, "keeper", "MEMBER")
	runner.GitHub, runner.Observer = m.admission.GitHub, silent{}
	storetest.Must(runner.Pass(ctx, project))
	// Nothing here sends, so the route needs no address.
	project.Routes = []notify.Route{{Route: news.Route{Name: "team", Channel: news.Slack}}}
	storetest.Must(0, runner.Adopt(ctx, project))
	m.router = newRouter(runner, api.Options{Log: slog.New(slog.DiscardHandler), Changed: func(context.Context, store.Project) {}}, m.admission, web.Options{})
}

// contents has a hash of each table.
func (m *team) contents() map[string]string {
	return storetest.Must(store.Map[string, string](m.t.Context(), m.store, `
		SELECT tablename, md5(query_to_xml(format('SELECT to_jsonb(t) - %L FROM %I t ORDER BY 1', 'last_used', tablename), false, false, '')::text)
		FROM pg_tables WHERE schemaname = current_schema() AND tablename NOT LIKE 'river%'`))
}

func (m *team) entries(filter auditdb.Filter) []auditdb.Entry {
	return storetest.Must(auditdb.List(m.t.Context(), m.store, filter, 1000))
}

// routeOf returns the method and the pattern that serve a request.
func (m *team) routeOf(line string) string {
	parts := strings.Fields(line)
	return parts[0] + " " + m.router.Find(chi.NewRouteContext(), parts[0], httptest.NewRequest(parts[0], parts[1], nil).URL.Path)
}

func TestEveryWriteIsAuditedInItsOwnTransaction(t *testing.T) {
	m := newTeam(t)
	m.load()
	m.github.SetRole(orchard, "keeper", "admin")
	admin := m.cookieOf(m.throughGitHub("keeper"))
	m.throughGitHub("keeper")
	m.throughOpenID(employee("dev"))
	_, secret := m.token("default", auth.Read)
	m.token("default", auth.Read)
	m.token("default", auth.Read)
	storetest.Must(m.store.Exec(t.Context(), `
		INSERT INTO sources (project_id, location) SELECT id, unnest('{/old, /older}'::text[]) FROM projects;
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no entry''; END'`))
	// A repository claims a job's name before its first upload is stored.
	m.want(http.StatusOK, "", "POST /api/v1/projects/default/uploads?job=unit&build=98&repo=o/code&result=failure", admin)
	signature := storetest.Must(store.Value[string](t.Context(), m.store, `SELECT encode(hash, 'hex') FROM signatures WHERE cluster_id = 2`))
	day := time.Now().AddDate(0, 0, 7).UTC().Format(time.DateOnly)
	expand := strings.NewReplacer("API", "/api/v1/projects/default", "PAGE", "/p/default", "ISSUE", "issues/"+orchard, "DAY", day, "HASH", signature, "SECRET", secret).Replace

	tried := map[string]bool{}
	for _, write := range [][2]string{
		{"review_draft", `PUT API/bot/drafts/4/review {"decision": "approved"}`},
		{"review_draft", "POST PAGE/bot/drafts/5 decision=dismissed"},
		{"review_draft", "POST PAGE/clusters/5/unreview"},
		{"rename", `PATCH API/clusters/1 {"title": "One"}`},
		{"rename", "POST PAGE/clusters/1/rename title=First"},
		{"mute", `PUT API/clusters/1/mute {"until": "DAYT00:00:00Z"}`},
		{"unmute", "POST PAGE/clusters/1/unmute"},
		{"ungroup", `PUT API/clusters/1/apart {"apart": true}`},
		{"regroup", "POST PAGE/clusters/1/regroup"},
		{"merge", `POST API/clusters/1/merge {"clusters": [2]}`},
		{"unmerge", "POST API/clusters/2/unmerge"},
		{"merge", "POST PAGE/clusters/merge cluster=1&cluster=2&accept_conflicts=1"},
		{"split", `POST API/clusters/1/split {"signatures": ["HASH"]}`},
		{"quarantine", `PUT API/clusters/3/quarantine {"reason": "slow", "owner": "us", "until": "DAYT00:00:00Z"}`},
		{"end_quarantine", "DELETE API/clusters/3/quarantine"},
		{"quarantine", "POST PAGE/clusters/3/quarantine reason=slow&owner=us&until=DAY"},
		{"end_quarantine", "POST PAGE/clusters/3/unquarantine"},
		{"verify", `POST API/clusters/3/verifications {"passes": 3, "failures": []}`},
		{"confirm_link", `PUT API/ISSUE/1/links/3 {"decision": "confirm"}`},
		{"reject_link", "POST PAGE/ISSUE/1/link decision=reject&cluster=3"},
		{"label", `POST API/ISSUE/1/labels {"label": "bug"}`},
		{"label", "POST PAGE/ISSUE/2/label label=bug"},
		{"assign", `POST API/ISSUE/1/assignees {"login": "keeper"}`},
		{"assign", "POST PAGE/ISSUE/2/assign login=keeper"},
		{"dismiss_suggestion", `POST API/ISSUE/3/dismiss {"label": "bug"}`},
		{"restore_suggestion", `POST API/ISSUE/3/restore {"label": "bug"}`},
		{"dismiss_suggestion", "POST PAGE/ISSUE/3/dismiss original=1"},
		{"restore_suggestion", "POST PAGE/ISSUE/3/restore original=1"},
		{"close_duplicate", `POST API/ISSUE/3/close-as-duplicate {"original": 1}`},
		{"close_duplicate", "POST PAGE/ISSUE/4/close original=1"},
		{"file_issue", "POST API/clusters/4/issue"},
		{"file_issue", "POST PAGE/clusters/5/file"},
		{"add_rule", `POST API/rules {"name": "disk", "text": "disk full"}`},
		{"edit_rule", `PUT API/rules/disk {"text": "no space"}`},
		{"delete_rule", "DELETE API/rules/disk"},
		{"add_rule", "POST PAGE/rules name=net&text=refused"},
		{"delete_rule", "POST PAGE/rules/delete name=net"},
		{"create_token", `POST API/tokens {"name": "ci", "scope": "upload"}`},
		{"create_token", "POST PAGE/tokens name=agent&scope=read&lasts=7"},
		{"revoke_token", "DELETE API/tokens/2"},
		{"revoke_token", "POST PAGE/tokens/3/revoke"},
		{"send_test", "POST API/notifications/team/test"},
		{"send_test", "POST PAGE/notifications/test route=team"},
		{"forget_source", "DELETE API/sources?location=/old"},
		{"forget_source", "POST PAGE/sources/forget location=/older"},
		{"upload", `POST API/uploads?job=unit&build=99&repo=o/code <testsuite><testcase classname="shop" name="TestCase0"/></testsuite>`},
		{"delete_run", "DELETE API/runs/1"},
		{"delete_job", "DELETE API/jobs?job=unit"},
		{"sign_out", "POST PAGE/people/sign-out person=email:dev@example.com"},
		{"sign_out", "POST /account/sign-out"},
		{"sign_in", "POST /sign-in token=SECRET"},
		{"delete_project", "DELETE API"},
		{"sign_out", "POST /sign-out"},
	} {
		action, line, headers, actor := write[0], expand(write[1]), []string{admin, form}, "github:keeper"
		switch tried[m.routeOf(line)] = true; {
		case action == "sign_in":
			headers[0], actor = "", "token 1"
		case action == "upload":
			headers[1] = "Content-Type: application/xml"
		case strings.Contains(line, " /api/"):
			headers[1] = "Content-Type: application/json"
		}
		// Some routes bring what is derived up to date before they write.
		if project, err := m.store.Project(t.Context(), "default"); err == nil {
			storetest.Must(0, storetest.Runner(m.store).Refresh(t.Context(), project))
		}
		before, writes := m.contents(), len(m.github.Writes())
		storetest.Must(m.store.Exec(t.Context(), `CREATE TRIGGER refuse BEFORE INSERT ON audit EXECUTE FUNCTION refuse()`))
		refused := m.send(line, headers...)
		after := m.contents()
		// The bot mirrors GitHub before it writes there, so only its log tells of the write.
		if slices.Contains([]string{"label", "assign", "close_duplicate", "file_issue"}, action) {
			before, after = map[string]string{"bot_log": before["bot_log"]}, map[string]string{"bot_log": after["bot_log"]}
		}
		if diff := cmp.Diff(before, after); refused.Code != http.StatusInternalServerError || diff != "" || len(m.github.Writes()) > writes {
			t.Fatalf("%s answered %d %.300s while no entry could be stored, and changed:\n%s%+v", line, refused.Code, refused.Body, diff, m.github.Writes()[writes:])
		}
		storetest.Must(m.store.Exec(t.Context(), `DROP TRIGGER refuse ON audit`))
		last := m.entries(auditdb.Filter{})[0].ID
		reply := m.send(line, headers...)
		if e := m.entries(auditdb.Filter{})[0]; reply.Code >= http.StatusBadRequest || e.ID <= last || e.Action != action || e.Actor != actor {
			t.Fatalf("%s answered %d %.300s, and the newest entry is %+v", line, reply.Code, reply.Body, e)
		}
	}

	// Agents' tools only read, and the webhook says what happened on GitHub. The last two are no routes of their own.
	storeNothing := []string{auth.MCPPath, "/check", "/new-tests", "/suggestions", "/search", "/webhooks/github", "/static/*", "/api/*"}
	_ = chi.Walk(m.router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if method != http.MethodGet && !tried[method+" "+pattern] && !slices.ContainsFunc(storeNothing, func(end string) bool { return strings.HasSuffix(pattern, end) }) {
			t.Errorf("%s %s may write, and is not tried here", method, pattern)
		}
		return nil
	})
}

func TestClustersAndIssuesShowTheirOwnEntriesToMembersOnly(t *testing.T) {
	m := newTeam(t)
	m.configure(teamRoles + "    public: true\n")
	m.load()
	triager, reader := m.cookieOf(m.throughOpenID(employee("dev", "developers"))), m.cookieOf(m.throughOpenID(employee("reader")))
	for _, line := range []string{"clusters/2/rename title=%3Ci%3ESecond", "clusters/3/rename title=Third", "clusters/merge cluster=1&cluster=2&accept_conflicts=1", "issues/" + orchard + "/2/link decision=confirm&cluster=4"} {
		m.want(http.StatusSeeOther, "", "POST /p/default/"+line, triager, form)
	}
	for path, want := range map[string][]string{
		"clusters/1": {"to &lt;i&gt;Second", "took in cluster 2"}, "clusters/3": {"to Third"}, "clusters/4": {"confirm link"}, "clusters/5": nil,
		"issues/" + orchard + "/2": {"confirm link"}, "issues/" + orchard + "/1": nil,
	} {
		page := m.send("GET /p/default/"+path, reader).Body.String()
		if got := strings.Count(page, ">email:dev@example.com<"); got != len(want) || slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(page, part) }) {
			t.Errorf("%s has %d entries, want %q", path, got, want)
		}
		if reply := m.send("GET /p/default/" + path); reply.Code != http.StatusOK || strings.Contains(reply.Body.String(), "dev@") {
			t.Errorf("%s answered %d to the public, or named the triager", path, reply.Code)
		}
	}
	for query, want := range map[string]int{"": 4, "cluster=1": 2, "action=rename": 2, "actor=DEV%40": 4, "actor=%25": 0, "repo=Example/Orchard&issue=2": 1, "issue=1": 0} {
		if got := strings.Count(m.send("GET /api/v1/projects/default/audit?"+query, reader).Body.String(), `"actor"`); got != want {
			t.Errorf("%q gave %d entries, want %d", query, got, want)
		}
	}
	m.want(http.StatusOK, fmt.Sprintf(`"action":"confirm_link","target":"issue %s#2"`, orchard), "GET /api/v1/projects/default/audit?limit=1", reader)
	m.want(http.StatusUnauthorized, "", "GET /p/default/%61udit")
}
