package githubtest

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// The replies have every field that GitHub's OpenAPI description requires. Those that nothing
// reads are filled in by with and linked.

// founded is when accounts, repositories and milestones were made.
var founded = time.Date(2015, 1, 1, 0, 0, 0, 0, time.UTC)

// with gives each of the space-separated names the same value.
func with(fields object, value any, names string) object {
	for name := range strings.FieldsSeq(names) {
		fields[name] = value
	}
	return fields
}

// linked adds the own address, a node id, and a NAME_url that leads nowhere for each of the names.
func linked(fields object, address, names string) object {
	fields["url"], fields["node_id"] = address, fmt.Sprint("N", fields["id"])
	for name := range strings.FieldsSeq(names) {
		fields[name+"_url"] = WebURL
	}
	return fields
}

func merged(fields, more object) object {
	maps.Copy(fields, more)
	return fields
}

func (r *repo) address(path ...any) string { return r.api + "/repos/" + r.name + fmt.Sprint(path...) }

func (r *repo) repoJSON() object {
	open := 0
	for _, issue := range r.issues {
		if issue.State == ci.IssueOpen {
			open++
		}
	}
	return with(r.namedJSON(r.id, r.name), open, "open_issues open_issues_count")
}

// namedJSON describes the repository or a fork of it.
func (r *repo) namedJSON(id int64, fullName string) object {
	owner, name, _ := strings.Cut(fullName, "/")
	fields := linked(object{"id": id, "name": name, "full_name": fullName, "owner": accountJSON(AccountOf(owner)),
		"html_url": WebURL + "/" + fullName, "has_issues": true, "default_branch": "main"}, r.api+"/repos/"+fullName,
		`archive assignees blobs branches collaborators comments commits compare contents contributors deployments downloads events forks
		 git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages merges milestones notifications pulls
		 releases stargazers statuses subscribers subscription tags teams trees clone git ssh svn`)
	with(fields, false, "private fork has_downloads has_projects has_wiki has_pages has_discussions archived disabled")
	with(fields, 0, "forks forks_count size stargazers_count watchers watchers_count open_issues open_issues_count")
	return with(with(fields, nil, "description homepage language mirror_url license"), founded, "created_at updated_at pushed_at")
}

func (r *repo) issueJSON(stored *ci.Issue) object {
	issue := r.view(stored)
	fields := linked(object{
		"id": issue.ID, "number": issue.Number, "title": issue.Title, "body": orNull(issue.Body),
		"state": issue.State, "state_reason": orNull(issue.StateReason), "html_url": issue.URL, "repository_url": r.address(),
		"user": accountJSON(issue.Author), "author_association": issue.Association, "labels": renderAll(issue.Labels, labelJSON),
		"assignees": renderAll(issue.Assignees, func(login string) object { return accountJSON(AccountOf(login)) }),
		"assignee":  nil, "milestone": nil, "comments": issue.CommentCount, "locked": false,
		"created_at": issue.Created, "updated_at": issue.Updated, "closed_at": orNull(issue.Closed),
	}, r.address("/issues/", issue.Number), "comments events labels")
	if len(issue.Assignees) > 0 {
		fields["assignee"] = accountJSON(AccountOf(issue.Assignees[0]))
	}
	if issue.Milestone != "" {
		fields["milestone"] = r.milestoneJSON(r.milestone(issue.Milestone))
	}
	if issue.PullRequest {
		fields["pull_request"] = linked(object{"html_url": issue.URL}, r.address("/pulls/", issue.Number), "diff patch")
	}
	return fields
}

func (r *repo) commentJSON(c Comment) object {
	return linked(object{
		"id": c.ID, "body": c.Body, "user": accountJSON(c.Author), "author_association": r.association(c.Author),
		"created_at": c.Created, "updated_at": c.Updated, "issue_url": r.address("/issues/", c.Issue),
		"html_url": fmt.Sprintf("%s/issues/%d#issuecomment-%d", r.webURL(), c.Issue, c.ID),
	}, r.address("/issues/comments/", c.ID), "")
}

func (r *repo) eventJSON(e ci.Event) object {
	fields := linked(object{"id": e.ID, "event": e.Kind, "actor": accountJSON(e.Actor), "commit_id": orNull(e.Commit), "created_at": e.Created},
		r.address("/issues/events/", e.ID), "")
	switch e.Kind {
	case "labeled", "unlabeled":
		fields["label"] = object{"name": e.Subject, "color": labelColor}
	case "assigned", "unassigned":
		fields["assignee"], fields["assigner"] = accountJSON(AccountOf(e.Subject)), accountJSON(e.Actor)
	case "milestoned", "demilestoned":
		fields["milestone"] = object{"title": e.Subject}
	}
	return with(fields, nil, "commit_url performed_via_github_app")
}

func accountJSON(account ci.Account) object {
	if account.Login == "" {
		return nil
	}
	kind := "User"
	if account.IsApp() {
		kind = "Bot"
	}
	return linked(object{"id": account.ID, "login": account.Login, "type": kind, "site_admin": false, "gravatar_id": ""}, WebURL,
		"avatar events followers following gists html organizations received_events repos starred subscriptions")
}

const labelColor = "ededed"

func labelJSON(name string) object {
	fields := object{"id": idOf(name), "name": name, "color": labelColor, "default": false, "description": ""}
	return with(linked(fields, WebURL+"/labels/"+url.PathEscape(name), ""), nil, "archived_at archived_by")
}

func (r *repo) milestoneJSON(m ci.Milestone) object {
	fields := linked(object{"id": idOf(m.Title), "number": m.Number, "title": m.Title, "description": orNull(m.Description), "state": m.State, "due_on": orNull(m.Due)},
		r.address("/milestones/", m.Number), "labels html")
	return with(with(with(fields, nil, "creator closed_at"), 0, "open_issues closed_issues"), founded, "created_at updated_at")
}

func (r *repo) releaseJSON(release ci.Release) object {
	owner, _, _ := strings.Cut(r.name, "/")
	return linked(object{
		"id": idOf(release.Tag), "tag_name": release.Tag, "name": orNull(release.Name), "target_commitish": release.Target, "body": orNull(release.Body),
		"draft": release.Published.IsZero(), "prerelease": release.Prerelease, "published_at": orNull(release.Published),
		"created_at": cmp.Or(release.Published, founded), "html_url": r.releaseURL(release), "author": accountJSON(AccountOf(owner)), "assets": []object{},
	}, r.address("/releases/", idOf(release.Tag)), "assets upload tarball zipball")
}

// renderAll gives an empty list, not null, for no items.
func renderAll[T any](items []T, render func(T) object) []object {
	rendered := make([]object, len(items))
	for i, item := range items {
		rendered[i] = render(item)
	}
	return rendered
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}
