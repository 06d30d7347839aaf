package issuedb

import (
	"context"
	"maps"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/search"
)

// isOpen says whether an issue i counts as open. One of unknown state does, as nothing shows that it was dealt with.
const isOpen = `i.state IS DISTINCT FROM 'closed'`

// Selection is an IssueFilter with more ways to narrow it. Zero fields do not.
type Selection struct {
	IssueFilter
	// Owner is as the Owners page spells it, or Unowned.
	Owner string
	// Queue is as of Now, and is listed oldest first.
	Queue *triage.Queue
	Now   time.Time
}

// Matches is a page of the issues of a selection, with counts of all of them.
type Matches struct {
	Issues []Issue
	// InWords is how many of Issues, at their end, have the text only inside longer words of their titles.
	InWords int
	Counts
	Hint search.Hint
}

// Counts are of all pages. The others are parts of Total.
type Counts struct{ Total, UnknownState, OnlyInWords int }

// matching selects rows of the index. Of those, asWords are the ones that have the text as whole words.
const (
	matching = `
		FROM issue_search WHERE repo_id = ANY(@repos) AND pull_request = @pulls
		  AND (@match::text IS NULL OR lexemes @@ @match::tsquery)
		  AND (@part::text = '' OR strpos(title, @part) > 0 OR @words::text IS NOT NULL AND lexemes @@ @words::tsquery)
		  AND (@created_from::timestamptz IS NULL OR created >= @created_from)
		  AND (@created_until::timestamptz IS NULL OR created < @created_until AND created > '-infinity')
		  AND (@updated_from::timestamptz IS NULL OR updated >= @updated_from) AND (@updated_until::timestamptz IS NULL OR updated < @updated_until)
		  AND (@closed_from::timestamptz IS NULL OR closed >= @closed_from) AND (@closed_until::timestamptz IS NULL OR closed < @closed_until)`
	asWords = `(@words::text IS NULL OR lexemes @@ @words::tsquery OR strpos(title, @part) > 0 AND title ~ @bounded)`
)

// Select lists and counts the issues of a selection. A bad search gives a *search.Error.
func Select(ctx context.Context, s *store.Store, projectID int32, selection Selection) (m Matches, err error) {
	if selection.Queue != nil {
		return selectQueue(ctx, s, projectID, selection)
	}
	if strings.TrimSpace(selection.Query) == "" && selection.Owner == "" {
		if m.Issues, err = Issues(ctx, s, projectID, selection.IssueFilter); err != nil {
			return m, err
		}
		m.Counts, err = store.One[Counts](ctx, s, `
			SELECT count(*), count(*) FILTER (WHERE i.state IS NULL), 0 FROM issues i JOIN repos r ON r.id = i.repo_id
			WHERE r.project_id = $1 AND NOT r.superseded AND NOT i.pull_request AND lower($2) IN ('', lower(r.name))`, projectID, store.Storable(selection.Repo))
		return m, err
	}
	found, err := prepareSearch(ctx, s, projectID, selection.IssueFilter, selection.Owner)
	if err != nil {
		return m, err
	}
	if m, err = found.page(ctx, s, selection.IssueFilter); err != nil {
		return m, err
	}
	m.Counts, err = store.One[Counts](ctx, s, `
		SELECT count(*), count(*) FILTER (WHERE lexemes @@ @unknown::tsquery), count(*) FILTER (WHERE NOT `+asWords+`)`+matching, found.args)
	return m, err
}

func selectQueue(ctx context.Context, s *store.Store, projectID int32, selection Selection) (m Matches, err error) {
	from, args := InQueue+` AND lower(@in_repo::text) IN ('', lower(r.name))`, QueueArgs(projectID, *selection.Queue, selection.Owner, selection.Now)
	if strings.TrimSpace(selection.Query) != "" {
		found, err := prepareSearch(ctx, s, projectID, selection.IssueFilter, "")
		if err != nil {
			return m, err
		}
		from, m.Hint = from+` AND i.id IN (SELECT issue_id`+matching+`)`, found.hint
		maps.Copy(args, found.args)
	}
	args["in_repo"], args["after"], args["limit"] = store.Storable(selection.Repo), selection.After, store.OrNull(selection.Limit)
	if m.Counts, err = store.One[Counts](ctx, s, `SELECT count(*), count(*) FILTER (WHERE i.state IS NULL), 0`+from, args); err != nil {
		return m, err
	}
	m.Issues, err = SelectIssues(ctx, s, from+oldestFirstPage, args)
	return m, err
}

// searchIssues is Issues with a query.
func searchIssues(ctx context.Context, s *store.Store, projectID int32, filter IssueFilter) ([]Issue, error) {
	found, err := prepareSearch(ctx, s, projectID, filter, "")
	if err != nil {
		return nil, err
	}
	m, err := found.page(ctx, s, filter)
	return m.Issues, err
}

// preparedSearch has the arguments of matching.
type preparedSearch struct {
	args pgx.NamedArgs
	hint search.Hint
}

// prepareSearch reads a query. One that finds nothing as it is written is taken without its secrets, as issues are stored.
func prepareSearch(ctx context.Context, s *store.Store, projectID int32, filter IssueFilter, owner string) (preparedSearch, error) {
	if _, err := indexSomeIssues(ctx, s, projectID); err != nil {
		return preparedSearch{}, err
	}
	found, err := prepareAsWritten(ctx, s, projectID, filter, owner)
	if stored := store.Redacted(filter.Query); stored != filter.Query {
		var matches bool
		if err == nil {
			if matches, err = store.Value[bool](ctx, s, `SELECT EXISTS (SELECT`+matching+`)`, found.args); err != nil {
				return found, err
			}
		}
		if filter.Query = stored; !matches {
			return prepareAsWritten(ctx, s, projectID, filter, owner)
		}
	}
	return found, err
}

func prepareAsWritten(ctx context.Context, s *store.Store, projectID int32, filter IssueFilter, owner string) (preparedSearch, error) {
	q, err := search.Parse(store.Storable(filter.Query))
	if err == nil && owner != "" {
		err = q.Require("owner", store.Storable(owner))
	}
	if err != nil {
		return preparedSearch{}, err
	}
	repos, err := store.Column[int32](ctx, s, `
		SELECT id FROM repos WHERE project_id = $1 AND NOT superseded AND ($2 = '' OR lower(name) = lower($2))
		  AND coalesce(lower(name) = ANY($3), true) AND coalesce(lower(name) <> ALL($4), true)`, projectID, store.Storable(filter.Repo), q.Repos, q.NotRepos)
	return preparedSearch{hint: q.Hint, args: pgx.NamedArgs{"repos": repos, "pulls": q.PullRequests, "match": store.OrNull(q.Match), "words": store.OrNull(q.Words),
		"part": q.TitlePart, "bounded": `(^|[^[:alnum:]])` + regexp.QuoteMeta(q.TitlePart) + `($|[^[:alnum:]])`, "unknown": search.UnknownState,
		"created_from": store.OrNull(q.Created.From), "created_until": store.OrNull(q.Created.Until),
		"updated_from": store.OrNull(q.Updated.From), "updated_until": store.OrNull(q.Updated.Until),
		"closed_from": store.OrNull(q.Closed.From), "closed_until": store.OrNull(q.Closed.Until)}}, err
}

// page lists the issues that have the text as words, and then the others, each newest first.
// A search with a slip that finds nothing gives a *search.Error.
func (p preparedSearch) page(ctx context.Context, s *store.Store, filter IssueFilter) (m Matches, err error) {
	args := maps.Clone(p.args)
	list := func(whole bool, after int64, limit int) ([]Issue, error) {
		args["whole"], args["after"], args["limit"] = whole, after, store.OrNull(limit)
		return SelectIssues(ctx, s, `
			FROM (
				SELECT issue_id, created, number`+matching+` AND `+asWords+` = @whole AND (@whole OR strpos(title, @part) > 0)
				  AND (@after::bigint = 0 OR (created, number, issue_id) < (SELECT coalesce(created, '-infinity'), number, id FROM issues WHERE id = @after))
				ORDER BY created DESC, number DESC, issue_id DESC LIMIT @limit) found
			JOIN issues i ON i.id = found.issue_id JOIN repos r ON r.id = i.repo_id
			ORDER BY found.created DESC, found.number DESC, found.issue_id DESC`, args)
	}
	after, pastWords := filter.After, false
	if args["after"] = after; after != 0 {
		if pastWords, err = store.Value[bool](ctx, s, `SELECT EXISTS (SELECT FROM issue_search WHERE issue_id = @after AND strpos(title, @part) > 0 AND NOT `+asWords+`)`, args); err != nil {
			return m, err
		}
	}
	if !pastWords {
		if m.Issues, err = list(true, after, filter.Limit); err != nil {
			return m, err
		}
		after = 0
	}
	if p.args["part"] != "" && (filter.Limit == 0 || len(m.Issues) < filter.Limit) {
		inWords, err := list(false, after, max(0, filter.Limit-len(m.Issues)))
		if err != nil {
			return m, err
		}
		m.Issues, m.InWords = append(m.Issues, inWords...), len(inWords)
	}
	if m.Hint = p.hint; len(m.Issues) == 0 && filter.After == 0 && p.hint.Problem != "" {
		return m, &search.Error{Hint: p.hint}
	}
	return m, nil
}

// Values lists the labels of the project's issues, or their owners, the most used first.
func Values(ctx context.Context, s *store.Store, projectID int32, owners bool) ([]string, error) {
	return store.Column[string](ctx, s, `
		SELECT value FROM issues i JOIN repos r ON r.id = i.repo_id LEFT JOIN issue_facts f ON f.issue_id = i.id,
			unnest(CASE WHEN $2 THEN `+ownersOf+` ELSE coalesce(i.labels, f.labels) END) value
		WHERE r.project_id = $1 AND NOT r.superseded GROUP BY 1 ORDER BY count(*) DESC, 1`, projectID, owners)
}
