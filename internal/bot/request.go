package bot

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
)

// Access is what decides whether the bot may write for a triager.
type Access struct {
	Mode Mode
	// Repo is the one that the bot was told to write to.
	Repo                string
	HasToken, Simulated bool
}

// Barred says why the bot may not write to a repository. It is empty if it may. The repository has no ID unless it is mirrored.
func (a Access) Barred(repo ci.Repo) string {
	switch {
	case a.Simulated:
		return "The demo's tracker is simulated, so nothing can be written to it."
	case a.Mode != ModeLive || a.Repo == "":
		return "The bot is not live, so it writes nothing to GitHub. That takes --bot live --bot-repo OWNER/REPO, or the same in the config."
	case !strings.EqualFold(repo.Name, a.Repo):
		return fmt.Sprintf("The bot writes only to %s, and %s is only read.", a.Repo, repo.Name)
	case !a.HasToken:
		return "This server has no GitHub token to write with: set GITHUB_TOKEN."
	case repo.ID == 0:
		return "The repository has not been read from GitHub yet. Its issues are known only from a file, if at all."
	}
	return ""
}

// Request is a change to an issue that a triager asks for. Each brings about a state, so the issue itself shows whether it was made.
type Request struct {
	// Action is Label, Assign or Close.
	Action Action
	// Name is the label or the login.
	Name string
	// Original is the issue that Close marks it as a duplicate of.
	Original int
}

// Enterprise accounts end in an underscore and a suffix.
var loginPattern = regexp.MustCompile(`^[A-Za-z\d][\w-]{0,38}(?:\[bot\])?$`)

// Checked returns the request without the spaces and the @ that people type, or says what is wrong with it.
func (r Request) Checked(issue ci.Issue) (Request, error) {
	if r.Name = strings.TrimSpace(r.Name); r.Action == Assign {
		r.Name = strings.TrimPrefix(r.Name, "@")
	}
	switch {
	case issue.PullRequest:
		return r, fmt.Errorf("#%d is a pull request, and no issue", issue.Number)
	case r.Action == Label && (r.Name == "" || utf8.RuneCountInString(r.Name) > ci.LongestLabel):
		return r, fmt.Errorf("a label has 1 to %d characters", ci.LongestLabel)
	case r.Action == Assign && !loginPattern.MatchString(r.Name):
		return r, errors.New("give one GitHub login, such as octocat")
	case r.Action == Close && r.Original == issue.Number:
		return r, errors.New("an issue is no duplicate of itself")
	}
	return r, nil
}

// CheckOriginal says why an issue may not be closed in favour of another, if so.
// Further has the issue that the original was closed in favour of, the one that this was, and so on.
func CheckOriginal(issue, original ci.Issue, further []int) error {
	switch {
	case original.PullRequest:
		return fmt.Errorf("#%d is a pull request, and an original must be an issue", original.Number)
	case slices.Contains(further, issue.Number):
		return fmt.Errorf("#%d was itself closed as a duplicate, and leads back to #%d", original.Number, issue.Number)
	case issue.State == ci.IssueClosed && (issue.StateReason != "duplicate" || issue.DuplicateOf != 0 && issue.DuplicateOf != original.Number):
		return fmt.Errorf("#%d has been closed for another reason; to change that, reopen it on GitHub", issue.Number)
	}
	return nil
}

// Entry is the line that records the request as about to be sent.
func (r Request) Entry(issue ci.Issue, asker, key string, now time.Time) Entry {
	e := Entry{At: now, Action: r.Action, Outcome: Sending, Key: key, Topic: r.Name, Title: words.Clip(issue.Title, longestTitle), Issue: issue.Number, AskedBy: asker}
	switch r.Action {
	case Label:
		e.Reason = "Add the label " + r.Name + "."
	case Assign:
		e.Reason = "Assign " + r.Name + "."
	default:
		e.Topic, e.Reason = fmt.Sprint(r.Original), fmt.Sprintf("Close as a duplicate of #%d.", r.Original)
	}
	return e
}

// IsShownBy reports whether an issue is as the entry of a Request would have it.
func (e Entry) IsShownBy(issue ci.Issue) bool {
	isNamed := func(name string) bool { return strings.EqualFold(name, e.Topic) }
	switch e.Action {
	case Label:
		return slices.ContainsFunc(issue.Labels, isNamed)
	case Assign:
		return slices.ContainsFunc(issue.Assignees, isNamed)
	}
	return issue.State == ci.IssueClosed && issue.StateReason == "duplicate"
}

// Answered settles the entry of a Request by GitHub's answer, which can be a success that changed nothing.
func (e Entry) Answered(issue ci.Issue) Entry {
	switch e.Outcome = Invalid; {
	case e.IsShownBy(issue):
		e.Outcome = Done
	case e.Action == Assign:
		e.Detail = "GitHub did not assign " + e.Topic + ". It assigns up to ten people, each of whom must have access to the repository or have written on the issue, and only for a token that may triage there."
	default:
		e.Detail = "GitHub took the request, but did not make the change. Someone may have changed the issue just then."
	}
	return e
}

// Unanswered settles the entry of a Request that got no answer, by the issue as it is later.
func (e Entry) Unanswered(issue ci.Issue) Entry {
	if e.IsShownBy(issue) {
		e.Outcome, e.Detail = Done, shownDetail
	} else {
		e.Outcome, e.Detail = Lost, strings.TrimSpace("The issue does not show it. "+e.Detail)
	}
	return e
}

// MayStillArrive reports whether GitHub may yet be working on the write.
func (e Entry) MayStillArrive(now time.Time) bool { return now.Sub(e.At) < settleTime }
