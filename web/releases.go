package web

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/releasedb"
)

type releasesData struct {
	list[releasedb.Change]
	// Versions are the names of Releases, each once.
	Releases []releasedb.Release
	Versions []string
	Repos    []string
	Kinds    []release.Kind
	Missing  firstOf[query.MissingBackport]
	// Asked says whose Fixes were looked for, if anyone's.
	Asked string
	Fixes []query.Fix
}

func (s *site) releases(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Releases", "releases"
	d, repo := releasesData{Kinds: release.Kinds()}, p.Query.Get("repo")
	skip, err := p.skip()
	if err != nil {
		return nil, err
	}
	err = query.Together(r.Context(),
		func(ctx context.Context) error {
			changes, err := releasedb.Changes(ctx, s.store, p.Project.ID, releasedb.ChangeFilter{Repo: repo, Version: p.Query.Get("version"),
				Kind: release.Kind(p.Query.Get("kind")), Query: p.Query.Get("q"), Offset: skip, Limit: pageSize + 1})
			d.list = skipping(p, changes, skip)
			return err
		},
		func(ctx context.Context) (err error) {
			d.Releases, err = releasedb.Releases(ctx, s.store, p.Project.ID, "")
			for _, one := range d.Releases {
				if d.Repos = append(d.Repos, one.Repo); (repo == "" || strings.EqualFold(repo, one.Repo)) && !slices.Contains(d.Versions, one.Version) {
					d.Versions = append(d.Versions, one.Version)
				}
			}
			d.Repos = slices.Compact(d.Repos)
			return err
		},
		func(ctx context.Context) error {
			missing, err := s.query.MissingBackports(ctx, p.Project.ID, repo)
			d.Missing = first(missing, shownFailures)
			return err
		},
		func(ctx context.Context) error { return s.askedFixes(ctx, p, &d) })
	return d, err
}

var fixSubject = regexp.MustCompile(`(?i)^(?:(?:pull request|pr|issue)\s*)?([\w.-]+/[\w.-]+)?#?(\d{1,9})$|^https?://[^/]+/([\w.-]+/[\w.-]+)/(?:pull|issues)/(\d{1,9})\b|(?:^cluster\s*|/clusters/)(\d{1,18})\b`)

// askedFixes takes a number as a pull request's or an issue's, as a repository gives each to only one.
func (s *site) askedFixes(ctx context.Context, p *page, d *releasesData) error {
	asked := strings.TrimSpace(p.Query.Get("fix"))
	m := fixSubject.FindStringSubmatch(asked)
	if asked == "" {
		return nil
	} else if m == nil {
		return badRequest(fmt.Sprintf("%s is no pull request, issue or cluster. Write it as 1972, OWNER/REPO#1972, cluster 12 or its address.", asked))
	}
	id, _ := strconv.ParseInt(m[2]+m[4]+m[5], 10, 64) // The pattern bounds the digits.
	repo := m[1] + m[3]
	filters := []releasedb.FixFilter{{Repo: repo, Pull: int(id)}, {Repo: repo, Issue: int(id)}}
	if d.Asked = fmt.Sprint(repo, "#", id); m[5] != "" {
		if d.Asked, filters = fmt.Sprint("cluster ", id), []releasedb.FixFilter{{ClusterID: id}}; id == 0 {
			return store.ErrNotFound
		}
	}
	for _, filter := range filters {
		fixes, err := s.query.Fixes(ctx, p.Project.ID, filter)
		if d.Fixes = append(d.Fixes, fixes...); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) missingBackports(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Missing backports", "releases"
	skip, err := p.skip()
	if err != nil {
		return nil, err
	}
	missing, err := s.query.MissingBackports(r.Context(), p.Project.ID, p.Query.Get("repo"))
	return skipping(p, missing[min(skip, len(missing)):], skip), err
}

// loadFixes is a part of a page that shows chains.
func (s *site) loadFixes(p *page, filter releasedb.FixFilter, into *[]query.Fix) func(context.Context) error {
	return func(ctx context.Context) error {
		fixes, err := s.query.Fixes(ctx, p.Project.ID, filter)
		*into = first(fixes, shownFailures).Rows
		return err
	}
}

// FixLink is the address of a pull request's page or, if it is not mirrored, of the releases that have it.
func (p *page) FixLink(repo string, pull release.Pull) string {
	if pull.State == "" {
		return p.Link("/releases", "fix", fmt.Sprint(repo, "#", pull.Number))
	}
	return p.PullLink(repo, pull.Number)
}
