package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Commit is a commit on a repository's main line.
type Commit struct {
	SHA string
	// Pull is the pull request that put it there, if its Number is not 0. A rebase gives several commits one.
	Pull ci.MergedPull
	// Brought are the commits of that request's own branch, which make this one a merge commit.
	Brought []string
	// Message is, if empty, what GitHub writes when it merges Pull.
	Message   string
	Committed time.Time
}

// A comparison without pages has no more commits than this.
const maxCompared = 250

// AddCommits extends a repository's main line.
func (s *Server) AddCommits(repoName string, commits ...Commit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.mustRepo(repoName)
	r.commits = append(r.commits, commits...)
}

// Tag names a commit, a tag's commit, or the tip of main.
func (s *Server) Tag(repoName, tag, ref string) {
	s.in(repoName, func(r *repo) { r.tags[tag] = r.placeOf(ref) })
}

// placeOf finds a commit, a tag or main. It is -1 for none.
func (r *repo) placeOf(sha string) int {
	if place, tagged := r.tags[sha]; tagged {
		return place
	} else if sha == "main" || sha == "HEAD" {
		return len(r.commits) - 1
	}
	return slices.IndexFunc(r.commits, func(c Commit) bool { return sha != "" && strings.HasPrefix(c.SHA, sha) })
}

func (s *Server) compareCommits(c call) {
	base, head, _ := strings.Cut(c.r.PathValue("range"), "...")
	from, to := c.repo.placeOf(base), c.repo.placeOf(head)
	if from < 0 || to < 0 {
		refuse(c.w, http.StatusNotFound, "Not Found")
		return
	}
	commits := []object{}
	for i := from + 1; i <= to; i++ {
		parents := []string{c.repo.commits[i-1].SHA}
		for _, sha := range c.repo.commits[i].Brought {
			commits = append(commits, c.repo.commitJSON(Commit{SHA: sha}, parents[len(parents)-1]))
			parents = []string{parents[0], sha}
		}
		commits = append(commits, c.repo.commitJSON(c.repo.commits[i], parents...))
	}
	listed := commits[max(0, len(commits)-maxCompared):]
	if query := c.r.URL.Query(); query.Has("page") || query.Has("per_page") {
		number, size := c.paging()
		listed = cutPage(s, c, commits[min(len(commits), (number-1)*size):], "")
	}
	send(c.w, http.StatusOK, linked(object{"status": []string{"behind", "identical", "ahead"}[1+cmp.Compare(to, from)],
		"ahead_by": len(commits), "behind_by": max(from-to, 0), "total_commits": len(commits), "commits": listed,
		"base_commit": c.repo.commitJSON(c.repo.commits[from]), "merge_base_commit": c.repo.commitJSON(c.repo.commits[min(from, to)]),
	}, WebURL, "html permalink diff patch"))
}

func (r *repo) commitJSON(c Commit, parents ...string) object {
	message := "Change"
	if c.Pull.Number != 0 && len(c.Brought) > 0 {
		message = fmt.Sprintf("Merge pull request #%d from %s/change\n\n%s", c.Pull.Number, c.Pull.Author, c.Pull.Title)
	} else if c.Pull.Number != 0 {
		message = fmt.Sprintf("%s (#%d)", c.Pull.Title, c.Pull.Number)
	}
	pointer := func(sha string) object { return object{"sha": sha, "url": r.address("/commits/", sha)} }
	signature := object{"name": c.Pull.Author, "date": cmp.Or(c.Committed, founded)}
	return linked(object{"sha": c.SHA, "html_url": r.webURL() + "/commit/" + c.SHA, "parents": renderAll(parents, pointer),
		"author": accountJSON(AccountOf(c.Pull.Author)), "committer": nil,
		"commit": object{"message": cmp.Or(c.Message, message), "author": signature, "committer": signature, "comment_count": 0, "tree": pointer(c.SHA), "url": WebURL},
	}, r.address("/commits/", c.SHA), "comments")
}

// mergeOf is the last commit that a pull request put on the main line.
func (r *repo) mergeOf(number string) (Commit, bool) {
	for _, commit := range slices.Backward(r.commits) {
		if commit.Pull.Number != 0 && fmt.Sprint(commit.Pull.Number) == number {
			return commit, true
		}
	}
	return Commit{}, false
}

func (s *Server) listMergesOfCommit(c call) {
	pulls := []object{}
	if at := c.repo.placeOf(c.r.PathValue("sha")); at >= 0 {
		if merge, found := c.repo.mergeOf(fmt.Sprint(c.repo.commits[at].Pull.Number)); found {
			pulls = append(pulls, object{"number": merge.Pull.Number, "title": merge.Pull.Title, "user": accountJSON(AccountOf(merge.Pull.Author)),
				"html_url": fmt.Sprint(c.repo.webURL(), "/pull/", merge.Pull.Number), "merged_at": s.now(), "merge_commit_sha": merge.SHA})
		}
	}
	send(c.w, http.StatusOK, pulls)
}

func (s *Server) listPullFiles(c call) {
	merge, found := c.repo.mergeOf(c.r.PathValue("pull"))
	if !found {
		refuse(c.w, http.StatusNotFound, "Not Found")
		return
	}
	sendNumberedPage(s, c, merge.Pull.Files, func(name string) object {
		return with(linked(object{"filename": name, "status": "modified", "sha": nil}, WebURL, "blob raw contents"), 1, "additions deletions changes")
	})
}
