package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// PageSize is the most that GitHub puts on a page.
const PageSize = 100

// List is one of a repository's lists. Making one sends nothing.
type List[T any] struct {
	first *url.URL
	read  func(ctx context.Context, address *url.URL, etag string) (Page[T], error)
}

// Page is one page of a List.
type Page[T any] struct {
	Items []T
	// Unchanged means that the page still has the ETag that was asked about. Nothing else is set then.
	Unchanged bool
	ETag      string
	// Listed counts what GitHub sent, with the items that are of no use to us.
	Listed int

	next *url.URL
}

// HasNext reports whether more pages follow.
func (p Page[T]) HasNext() bool { return p.next != nil }

// NextIsNumbered reports whether the next page is found by counting and not by a cursor.
// When an item leaves this page, another one then slips past unseen.
func (p Page[T]) NextIsNumbered() bool { return p.next != nil && !p.next.Query().Has("after") }

// NextQuery is what List.At takes for the next page, also in a later pass. It is empty after the last.
func (p Page[T]) NextQuery() string {
	if p.next == nil {
		return ""
	}
	return p.next.RawQuery
}

// IsOpenEnded reports whether an item added to the end of the list would change this page's ETag.
func (p Page[T]) IsOpenEnded() bool { return p.next == nil && p.Listed < PageSize }

// First returns the first page. The ETag may be empty.
func (l List[T]) First(ctx context.Context, etag string) (Page[T], error) {
	return l.read(ctx, l.first, etag)
}

// At returns the page that a NextQuery names, or the first for an empty one.
func (l List[T]) At(ctx context.Context, query, etag string) (Page[T], error) {
	address := *l.first
	if query != "" {
		address.RawQuery = query
	}
	return l.read(ctx, &address, etag)
}

// Next returns the page after one that HasNext.
func (l List[T]) Next(ctx context.Context, page Page[T]) (Page[T], error) {
	return l.read(ctx, page.next, "")
}

// All reads every page.
func (l List[T]) All(ctx context.Context) (all []T, err error) {
	page, err := l.First(ctx, "")
	for ; err == nil; page, err = l.Next(ctx, page) {
		if all = append(all, page.Items...); !page.HasNext() {
			return all, nil
		}
	}
	return nil, err
}

var (
	// errMalformed is an item that lacks what GitHub always sends.
	errMalformed = errors.New("it lacks a field that GitHub always sends")
	// errLeftOut is an item that is of no use to us.
	errLeftOut = errors.New("left out")
)

// newList describes the list at a path under the repository. Errors call it what.
func newList[Sent, T any](c *Client, what, repo, path string, query url.Values, convert func(*Sent) (T, error)) List[T] {
	read := func(ctx context.Context, address *url.URL, etag string) (page Page[T], err error) {
		if err := CheckRepoName(repo); err != nil {
			return page, err
		}
		var listed []Sent
		response, err := c.read(ctx, address.String(), etag, &listed)
		if isUnchanged(response) {
			return Page[T]{Unchanged: true}, nil
		}
		if err == nil && listed == nil { // An empty reply must not pass for an empty list.
			err = c.notGitHub()
		}
		for i := 0; i < len(listed) && err == nil; i++ {
			if item, fault := convert(&listed[i]); fault == nil {
				page.Items = append(page.Items, item)
			} else if !errors.Is(fault, errLeftOut) {
				err = c.notGitHub()
			}
		}
		if err == nil {
			page.next, err = c.nextPage(address, response.Header)
		}
		if err != nil {
			return Page[T]{}, fmt.Errorf("cannot list the %s of %s: %w", what, repo, err)
		}
		page.ETag, page.Listed = response.Header.Get("ETag"), len(listed)
		return page, nil
	}
	return List[T]{first: c.listAddress(query, "repos", repo, path), read: read}
}

var nextLink = regexp.MustCompile(`<([^>]*)>[^<]*\brel="?next\b`)

// nextPage is the Link header's next address, unchanged, or nil. go-github keeps only parts of it.
func (c *Client) nextPage(current *url.URL, header http.Header) (*url.URL, error) {
	match := nextLink.FindStringSubmatch(strings.Join(header.Values("Link"), ", "))
	if match == nil {
		return nil, nil
	}
	next, err := current.Parse(match[1])
	if err != nil {
		return nil, c.notGitHub()
	}
	if !c.isOwn(next) {
		// A caching proxy passes on links to the host behind it. We stay with the one we were given.
		own := *current
		own.RawQuery = next.RawQuery
		next = &own
	}
	if next.String() == current.String() {
		return nil, c.notGitHub()
	}
	return next, nil
}
