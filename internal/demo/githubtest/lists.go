package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// GitHub's page sizes, and how far it counts pages before it insists on a cursor.
const (
	defaultPageSize = 30
	largestPage     = 100
	deepestItem     = 10_000
)

// position is an issue's place in a sorted list, and what a cursor holds.
type position struct {
	time   int64
	number int
}

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.time, other.time), cmp.Compare(p.number, other.number))
}

func (s *Server) listIssues(c call) {
	query := c.r.URL.Query()
	since, err := time.Parse(time.RFC3339, query.Get("since"))
	if err != nil && query.Has("since") {
		refuseField(c.w, "since", "invalid")
		return
	}
	place := func(issue *ci.Issue) position {
		p := position{issue.Created.Unix(), issue.Number}
		if query.Get("sort") == "updated" {
			p.time = issue.Updated.Unix()
		}
		if query.Get("direction") != "asc" {
			p = position{-p.time, -p.number}
		}
		return p
	}
	var after position
	_, err = fmt.Sscanf(query.Get("after"), "%d_%d", &after.time, &after.number)
	byCursor := err == nil

	state := ci.IssueState(cmp.Or(query.Get("state"), "open"))
	var issues []*ci.Issue
	for _, issue := range c.repo.issues {
		if (state == "all" || state == issue.State) && !issue.Updated.Before(since) && (!byCursor || place(issue).compare(after) > 0) {
			issues = append(issues, issue)
		}
	}
	slices.SortFunc(issues, func(a, b *ci.Issue) int { return place(a).compare(place(b)) })

	number, size := c.paging()
	if !byCursor {
		if number*size >= deepestItem {
			refuse(c.w, http.StatusUnprocessableEntity, "Page numbers do not reach this far: use the cursor")
			return
		}
		issues = issues[min(len(issues), (number-1)*size):]
	}
	var cursor string
	if len(issues) > size && !s.options.NumberedPages {
		last := place(issues[size-1])
		cursor = fmt.Sprintf("%d_%d", last.time, last.number)
	}
	sendPage(s, c, issues, cursor, c.repo.issueJSON)
}

func (s *Server) listComments(c call) {
	sendNumberedPage(s, c, c.repo.commentsOn(c.issue.Number), c.repo.commentJSON)
}

func (s *Server) listAllComments(c call) {
	query := c.r.URL.Query()
	since, err := time.Parse(time.RFC3339, query.Get("since"))
	if err != nil && query.Has("since") {
		refuseField(c.w, "since", "invalid")
		return
	}
	comments := slices.DeleteFunc(slices.Clone(c.repo.comments), func(c *Comment) bool { return c.Updated.Before(since) })
	if query.Get("sort") == "updated" {
		slices.SortStableFunc(comments, func(a, b *Comment) int { return a.Updated.Compare(b.Updated) })
	}
	if query.Has("sort") && query.Get("direction") != "asc" {
		slices.Reverse(comments)
	}
	sendNumberedPage(s, c, comments[:min(len(comments), s.options.ListCap)], func(comment *Comment) object { return c.repo.commentJSON(*comment) })
}

func (c call) paging() (number, size int) {
	number, _ = strconv.Atoi(c.r.URL.Query().Get("page"))
	size, _ = strconv.Atoi(c.r.URL.Query().Get("per_page"))
	return min(max(number, 1), deepestItem), min(cmp.Or(max(size, 0), defaultPageSize), largestPage)
}

func sendNumberedPage[T any](s *Server, c call, all []T, render func(T) object) {
	number, size := c.paging()
	sendPage(s, c, all[min(len(all), (number-1)*size):], "", render)
}

// sendPage sends the first page of what is left of a list.
func sendPage[T any](s *Server, c call, left []T, cursor string, render func(T) object) {
	send(c.w, http.StatusOK, renderAll(cutPage(s, c, left, cursor), render))
}

// sendCountedPage sends a numbered page as Actions does: in an object, beside the count of all that match.
func sendCountedPage[T any](s *Server, c call, field string, all []T, total int, render func(T) object) {
	number, size := c.paging()
	page := cutPage(s, c, all[min(len(all), (number-1)*size):], "")
	send(c.w, http.StatusOK, object{"total_count": total, field: renderAll(page, render)})
}

// cutPage gives the first page of what is left of a list, and links to the next.
func cutPage[T any](s *Server, c call, left []T, cursor string) []T {
	number, size := c.paging()
	if len(left) > size {
		query := c.r.URL.Query()
		query.Set("page", strconv.Itoa(number+1))
		if cursor != "" {
			query.Set("after", cursor)
		}
		c.w.Header().Set("Link", fmt.Sprintf(`<%s>; rel="next"`, s.addressByID(c, query.Encode())))
	}
	return left[:min(len(left), size)]
}
