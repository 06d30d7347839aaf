package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/triage/pasted"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Found is what a search leads to, the likeliest first in each list.
type Found struct {
	Runs      []Run            `json:"runs" nullable:"false"`
	Issues    []IssueLink      `json:"issues" nullable:"false" doc:"Pull requests too. At most ten are found by their words; the list of issues has all."`
	Pull      *int             `json:"pull" doc:"A pull request that is known only from its runs."`
	PullRepos []string         `json:"pull_repos" nullable:"false" doc:"The repositories that have such a pull request. One is empty if its runs name none."`
	Changes   []Change         `json:"changes" nullable:"false" doc:"The entries of releases that list the pull request."`
	Clusters  []MatchedCluster `json:"clusters" nullable:"false"`
	Tests     []NamedTest      `json:"tests" nullable:"false"`
	Jobs      []FoundJob       `json:"jobs" nullable:"false"`
	Totals    FoundTotals      `json:"totals"`
	Sure      *string          `json:"sure" doc:"The field whose first item is the one sure answer, to which the page would jump; or null."`
	Hint      *string          `json:"hint" doc:"A likely slip in the text, or why an address finds nothing."`
	Since     *time.Time       `json:"since" doc:"Null unless failures before this time were left out. Ask with all=true for those."`
}

// FoundTotals count all that matches, listed or not.
type FoundTotals struct {
	Runs     int `json:"runs"`
	Issues   int `json:"issues"`
	Changes  int `json:"changes"`
	Clusters int `json:"clusters"`
	Tests    int `json:"tests"`
	Jobs     int `json:"jobs"`
}

// FoundCluster names a cluster.
type FoundCluster struct {
	ID    int64  `json:"id"`
	Title string `json:"title"`
}

// MatchedCluster is a cluster that a search finds.
type MatchedCluster struct {
	FoundCluster
	Match    string     `json:"match" enum:"whole,part,holding,similar,in_word" doc:"The text is a whole failure, title or pattern; is part of one; holds its error; is like it; or is inside a longer word."`
	LastSeen *time.Time `json:"last_seen"`
}

// FoundJob names a job.
type FoundJob struct {
	ID        int32  `json:"id"`
	Name      string `json:"name"`
	Branch    string `json:"branch"`
	Presubmit bool   `json:"presubmit"`
}

// Finding is what both requests for a search have.
type Finding struct {
	InProject
	Limit int  `query:"limit" minimum:"1" maximum:"1000" default:"100" doc:"The most items of each kind."`
	All   bool `query:"all" doc:"In a project with more failures than memory holds, search the older ones even if recent ones have the text."`
}

type findRequest struct {
	Finding
	Query string `query:"q" required:"true" doc:"A test's or a job's name, an error, a build's address or id, or an issue's number or address."`
}

type findPastedRequest struct {
	Finding
	ContentType string `header:"Content-Type"`
	RawBody     []byte `contentType:"text/plain"`
}

// text is the body itself, or the q of a JSON object or a form. curl calls any body a form, and a log may be JSON.
func (in findPastedRequest) text() string {
	var object struct{ Q *string }
	if strings.Contains(in.ContentType, "json") && json.Unmarshal(in.RawBody, &object) == nil && object.Q != nil {
		return *object.Q
	}
	body := string(in.RawBody)
	if strings.Contains(in.ContentType, "urlencoded") && strings.HasPrefix(body, "q=") {
		if form, err := url.ParseQuery(body); err == nil {
			return form.Get("q")
		}
	}
	return body
}

func (s *server) addFind() {
	handle(s, get("search", "search", "Find whatever a text names"), func(ctx context.Context, project store.Project, in findRequest) (Found, error) {
		return s.find(ctx, project, in.Query, in.Finding)
	})
	handleWith(s, route{http.MethodPost, "search", "search-pasted", "Find the same for a text that is too long for an address, and store nothing"},
		func(operation *huma.Operation) {
			operation.Description = `The body is the text, such as a whole log, or {"q": TEXT}. It needs only the scope read.`
			// Escaping can make a text three times as long.
			operation.MaxBodyBytes, operation.BodyReadTimeout, operation.SkipValidateBody = 3*query.MaxSearchBytes, -1, true
		},
		func(ctx context.Context, project store.Project, in findPastedRequest) (Found, error) {
			return s.find(ctx, project, in.text(), in.Finding)
		})
}

func (s *server) find(ctx context.Context, project store.Project, text string, in Finding) (Found, error) {
	find := s.query.FindRecent
	if in.All {
		find = s.query.Find
	}
	found, err := find(ctx, project, text, in.Limit)
	if errors.Is(err, query.ErrSearchTooLong) {
		err = huma.NewError(http.StatusRequestEntityTooLarge, err.Error())
	}
	var pull *int
	if len(found.Pulls) > 0 {
		pull = &found.Pulls[0].Number
	}
	return Found{lists.Map(found.Runs, runOf), lists.Map(found.Issues, issueLinkOf), pull,
		lists.Map(found.Pulls, func(p pasted.Reference) string { return p.Repo }), lists.Map(found.Changes, changeOf),
		lists.Map(found.Clusters, func(c query.FoundCluster) MatchedCluster {
			return MatchedCluster{FoundCluster{c.ID, c.Title}, c.Grade.String(), utcOrNull(c.LastSeen)}
		}),
		lists.Map(found.Tests, func(t query.FoundTest) NamedTest { return NamedTest{t.ID, t.Suite, t.Name, orNull(t.Origin)} }),
		lists.Map(found.Jobs, func(j historydb.Job) FoundJob { return FoundJob(j) }),
		FoundTotals(found.Totals), orNull(string(found.Sure)), orNull(found.Hint.String()), orNull(found.Since)}, err
}
