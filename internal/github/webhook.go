package github

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakeline/flakeline/internal/ci"
)

// IsSigned reports whether signature, the X-Hub-Signature-256 header, is that of the raw body. Nothing is signed with no secret.
func IsSigned(body []byte, signature, secret string) bool {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return secret != "" && hmac.Equal([]byte(signature), []byte("sha256="+hex.EncodeToString(mac.Sum(nil))))
}

// Hook is what a webhook's delivery tells. It is zero for an event that does not concern us.
type Hook struct {
	RepoID int64
	ci.TrackerChange
	// Wake means that there is more to learn than the delivery holds.
	Wake bool
}

// hookPayload has the parts that we read of all the events.
type hookPayload struct {
	Action     string
	Repository struct{ ID int64 }
	Issue      *gh.Issue
	Comment    *gh.IssueComment
	Review     *gh.PullRequestReview
	Pull       json.RawMessage `json:"pull_request"`
}

// ParseHook reads the payload of the event that the X-GitHub-Event header names.
func ParseHook(event string, payload []byte) (hook Hook, err error) {
	if !slices.Contains([]string{"issues", "issue_comment", "pull_request", "pull_request_review", "workflow_run", "label", "milestone", "release", "repository"}, event) {
		return Hook{}, nil
	}
	var sent hookPayload
	if err = json.Unmarshal(payload, &sent); err == nil {
		hook.RepoID = sent.Repository.ID
		switch event {
		case "issues", "issue_comment":
			err = hook.readIssue(event, sent)
		case "pull_request":
			hook.Opened, err = sent.Action == "opened", hook.readPull(sent.Pull)
		case "pull_request_review":
			err = hook.readReview(sent)
		default:
			// Other events have no timestamp to detect a late delivery by, so they only trigger a fresh read from GitHub.
			hook.Wake = event != "workflow_run" || sent.Action == "completed"
		}
	}
	if err != nil {
		return Hook{}, fmt.Errorf("this is no payload of the event %s: %w", event, err)
	}
	return hook, nil
}

// readIssue goes by what the payload holds, so that an action that GitHub adds later does no harm.
func (h *Hook) readIssue(event string, sent hookPayload) error {
	if sent.Issue == nil {
		// Some actions, such as those about sub-issues, may come without one.
		return nil
	}
	issue, err := issueOf(sent.Issue)
	if err != nil {
		return err
	}
	if event == "issues" && (sent.Action == "deleted" || sent.Action == "transferred") {
		h.RemovedIssue = issue.Number
		return nil
	}
	h.Issue = &issue
	if event == "issues" {
		return nil
	}
	comment, err := commentOf(sent.Comment)
	if sent.Action == "deleted" {
		h.RemovedComment = comment.ID
	} else {
		h.Comment = &comment
	}
	return err
}

// readReview wakes the mirror too, as the payload tells neither whether the review counts nor what GitHub has decided.
func (h *Hook) readReview(sent hookPayload) error {
	if err := h.readPull(sent.Pull); err != nil {
		return err
	}
	h.Issue = nil // This form of a pull request does not count its comments.
	review, err := reviewOf(sent.Review)
	if errors.Is(err, errLeftOut) {
		return nil
	}
	h.Review, h.Wake = &review, true
	return err
}

func (h *Hook) readPull(payload json.RawMessage) error {
	var asPull gh.PullRequest
	var asIssue gh.Issue
	if err := errors.Join(json.Unmarshal(payload, &asPull), json.Unmarshal(payload, &asIssue)); err != nil {
		return err
	}
	pull, err := pullOf(&asPull)
	issue, _ := issueOf(&asIssue) // It asks for the same fields.
	// A pull request's id differs from that of its issue, which this payload lacks.
	issue.ID, issue.PullRequest = 0, true
	h.Issue, h.Pull = &issue, &pull
	return err
}
