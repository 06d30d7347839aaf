package api

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Change is an entry of a release.
type Change struct {
	Repo      string       `json:"repo"`
	Version   string       `json:"version"`
	Kind      string       `json:"kind"`
	Section   string       `json:"section" doc:"The heading that it stands under."`
	Component string       `json:"component"`
	Text      string       `json:"text"`
	Pulls     []int        `json:"pulls" nullable:"false" doc:"Those that made it, and then any others that its text links to."`
	Authors   []string     `json:"authors" nullable:"false"`
	AlsoIn    []string     `json:"also_in" nullable:"false" doc:"The other versions that list the same fix, newest first."`
	Joins     []ChangeJoin `json:"joins" nullable:"false" doc:"The evidence for each of also_in."`
}

// ChangeJoin is another version's entry for the same fix.
type ChangeJoin struct {
	Version string `json:"version"`
	Pulls   []int  `json:"pulls" nullable:"false"`
	By      string `json:"by" enum:"same_pull,cherry_pick_title,cherry_pick_trailer,similar_text"`
}

// Release is a version that a changelog or GitHub tells of.
type Release struct {
	Repo      string     `json:"repo"`
	Version   string     `json:"version"`
	Published *time.Time `json:"published"`
	URL       *string    `json:"url"`
	Changes   int        `json:"changes"`
}

// ReleaseNotes are a draft.
type ReleaseNotes struct {
	release.Notes
	Markdown string `json:"markdown" doc:"The draft in the style that was asked for."`
}

// InRepo is the part of a request that may narrow it to one repository.
type InRepo struct {
	InProject
	Repo string `query:"repo" doc:"OWNER/REPO."`
}

type changesRequest struct {
	InRepo
	Paged
	Pull      int32  `query:"pull" minimum:"1" doc:"Only the entries that name this pull request."`
	Version   string `query:"version" doc:"In any spelling: v1.2, 1.2.0."`
	Kind      string `query:"kind"`
	Component string `query:"component" doc:"Part of its name."`
	Query     string `query:"q" doc:"Words that must all be in the text, the component, the @authors or the #pulls."`
}

type notesRequest struct {
	InRepo
	From       string `query:"from" maxLength:"250" doc:"A tag. The default is the release before to."`
	To         string `query:"to" required:"true" minLength:"1" maxLength:"250" doc:"A tag, a branch, or a version that is not tagged yet."`
	Style      string `query:"style" enum:"karmada,keepachangelog" default:"karmada"`
	KnownTests bool   `query:"known_tests" doc:"Add the tests that are broken or flaky on its branch."`
}

func (s *server) addChanges() {
	handle(s, get("changes", "list-changes", "List and search the entries of releases, the newest version first"), s.changes)
	handle(s, get("releases", "list-releases", "List the versions, newest first"),
		func(ctx context.Context, project store.Project, in InRepo) (List[Release], error) {
			releases, err := releasedb.Releases(ctx, s.store, project.ID, in.Repo)
			return List[Release]{Items: lists.Map(releases, func(r releasedb.Release) Release {
				return Release{r.Repo, r.Version, utcOrNull(r.Published), orNull(r.URL), r.Entries}
			})}, err
		})
	handle(s, get("notes", "draft-notes", "Draft the release notes between two tags"), s.notes)
	s.addFixes()
	s.addPulls()
}

func (s *server) changes(ctx context.Context, project store.Project, in changesRequest) (List[Change], error) {
	c, err := in.cursor()
	if err != nil {
		return List[Change]{}, err
	}
	if in.Kind != "" && !slices.Contains(release.Kinds(), release.Kind(in.Kind)) {
		return List[Change]{}, invalid("query.kind", in.Kind, "use one of "+release.KindNames())
	}
	changes, err := releasedb.Changes(ctx, s.store, project.ID, releasedb.ChangeFilter{Repo: in.Repo, Version: in.Version, Component: in.Component, Kind: release.Kind(in.Kind),
		Pull: int(in.Pull), Query: in.Query, Offset: max(0, int(c.Rank)), Limit: in.Limit + 1})
	return pageOf(changes, in.Paged, changeOf, func(releasedb.Change) cursor { return cursor{Rank: max(0, c.Rank) + int32(in.Limit)} }), err
}

func changeOf(c releasedb.Change) Change {
	return Change{c.Repo, c.Version, string(c.Kind), c.Section, c.Component, c.Text, append(append([]int{}, c.Pulls...), c.Mentions...), listOrEmpty(c.Authors),
		lists.Map(c.Twins, func(t releasedb.Twin) string { return t.Version }),
		lists.Map(c.Twins, func(t releasedb.Twin) ChangeJoin { return ChangeJoin{t.Version, t.Pulls, string(t.By)} })}
}

func (s *server) notes(ctx context.Context, project store.Project, in notesRequest) (ReleaseNotes, error) {
	notes, err := s.query.Notes(ctx, project, s.options.GitHub, query.NotesRequest{Repo: in.Repo, From: in.From, To: in.To, KnownTests: in.KnownTests})
	if bad, is := errors.AsType[*query.NotesError](err); is {
		err = invalid("query."+bad.Field, nil, bad.Problem)
	}
	if err != nil {
		return ReleaseNotes{}, err
	}
	style, _ := release.Style(in.Style)
	template, err := release.NewTemplate(in.Style, style)
	if err != nil {
		return ReleaseNotes{}, err
	}
	markdown, err := template.Render(notes)
	return ReleaseNotes{notes, markdown}, err
}
