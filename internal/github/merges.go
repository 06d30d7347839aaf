package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakeline/flakeline/internal/ci"
)

// ErrNoRange means that GitHub does not have one of two commits, or that the second does not follow the first.
var ErrNoRange = errors.New("GitHub knows no line of commits from the last good build to the first bad one")

// A pull request of more files than these pages hold touches nearly anything.
const filesAPage, maxFilePages = 100, 3

// Merges finds the pull requests merged after base up to head, whether by merge, squash or rebase.
// It asks about maxCommits of the main line at most, the latest first, and counts its requests.
func (c *Client) Merges(ctx context.Context, repo, base, head string, maxCommits int) (merges ci.Merges, requests int, err error) {
	if err := CheckRepoName(repo); err != nil {
		return merges, 0, err
	}
	read := func(address string, reply any) error {
		requests++
		_, err := c.read(ctx, "repos/"+repo+"/"+address, "", reply)
		return err
	}
	// Asked for no page, GitHub sends 250 commits at most, of which the last is the head.
	var compared gh.CommitsComparison
	err = read("compare/"+url.PathEscape(base)+"..."+url.PathEscape(head), &compared)
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusUnprocessableEntity || err == nil && len(compared.Commits) == 0 {
		err = ErrNoRange
	}
	if err != nil {
		return merges, requests, err
	}
	line := mainLine(compared.Commits)
	merges.Partial = len(line) > maxCommits || compared.GetTotalCommits() > len(compared.Commits)
	for _, commit := range line[:min(len(line), maxCommits)] {
		var pulls []*gh.PullRequest
		if err := read("commits/"+url.PathEscape(commit)+"/pulls", &pulls); err != nil {
			return merges, requests, err
		}
		for _, pull := range pulls {
			// A commit is also in open pull requests, and in those that later took it to other branches.
			if pull.MergedAt == nil || !slices.Contains(line, pull.GetMergeCommitSHA()) ||
				slices.ContainsFunc(merges.Pulls, func(p ci.MergedPull) bool { return p.Number == pull.GetNumber() }) {
				continue
			}
			files, err := filesOf(pull.GetNumber(), read)
			if err != nil {
				return merges, requests, err
			}
			merges.Pulls = append(merges.Pulls, ci.MergedPull{Number: pull.GetNumber(), Title: pull.GetTitle(), Author: pull.GetUser().GetLogin(),
				URL: webURL(pull.GetHTMLURL()), Files: files})
		}
	}
	return merges, requests, nil
}

// mainLine follows first parents from the last commit, and so passes over the commits that merges brought in.
func mainLine(commits []*gh.RepositoryCommit) (line []string) {
	parents := map[string][]*gh.Commit{}
	for _, commit := range commits {
		parents[commit.GetSHA()] = commit.Parents
	}
	for sha := commits[len(commits)-1].GetSHA(); len(parents[sha]) > 0 && len(line) < len(commits); sha = parents[sha][0].GetSHA() {
		line = append(line, sha)
	}
	return line
}

func filesOf(pull int, read func(address string, reply any) error) (names []string, err error) {
	for page := 1; page <= maxFilePages; page++ {
		var files []*gh.CommitFile
		// GitHub refuses the files of a pull request whose diff is too large to make.
		if err := read(fmt.Sprintf("pulls/%d/files?per_page=%d&page=%d", pull, filesAPage, page), &files); err != nil && statusOf(err) != http.StatusUnprocessableEntity {
			return nil, err
		}
		for _, file := range files {
			if names = append(names, file.GetFilename()); file.GetPreviousFilename() != "" {
				names = append(names, file.GetPreviousFilename())
			}
		}
		if len(files) < filesAPage {
			break
		}
	}
	return names, nil
}
