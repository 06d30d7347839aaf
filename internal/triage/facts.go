package triage

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Version is raised whenever some thread is read or linked differently, so that all are read again.
const Version = 2

// Who an open issue waits for.
const (
	ForMaintainer = "maintainer"
	ForAuthor     = "author"
)

// Gap is a fact that cannot be told from what is stored. Its values are stored, and the API shows them.
type Gap string

const (
	// GapComments means that the issue may have comments beyond those that are stored.
	GapComments Gap = "comments"
	GapReply    Gap = "answered"
	GapTurn     Gap = "waiting_for"
	GapTriage   Gap = "triaged"
	GapOwners   Gap = "owners"
)

// Thread is an issue with its comments, oldest first.
type Thread struct {
	ci.Issue
	// LabelsKnown and AssigneesKnown are false where an export does not say.
	LabelsKnown, AssigneesKnown bool
	// Mirrored is false of one known only from a file, which may leave out names, dates and events.
	Mirrored bool
	// CommentsMissing means that it may have more than Comments.
	CommentsMissing bool
	Comments        []ci.Comment
}

// Facts are all that is read from a thread.
type Facts struct {
	Form  *Form
	Clues Clues
	// Labels and Assignees are the real ones where they are known, and else what commands ask for.
	Labels, Assignees []string
	// Owners are its SIGs and teams or, without any, its assignees.
	Owners  []string
	Triaged bool
	// Waiting is ForMaintainer, ForAuthor or empty.
	Waiting string
	// Answered means that a maintainer other than the author has replied.
	Answered bool
	// Responded is the first such reply, and Active the last word of any person. Each is zero if it is not known.
	Responded, Active time.Time
	// DuplicateOf is the number that a comment gives as its original, or 0.
	DuplicateOf int
	// Unknown names the facts that are zero only because they cannot be told.
	Unknown []Gap
}

func (f *Facts) lacks(gap Gap, unknown bool) {
	if unknown {
		f.Unknown = append(f.Unknown, gap)
	}
}

// Read reads a thread.
func (r *Reader) Read(thread Thread) Facts {
	facts := Facts{Form: r.Form(thread.Title, thread.Body), Labels: thread.Labels, Assignees: thread.Assignees}
	var wishes Wishes
	wishes.Apply(thread.Body, thread.Author.Login)
	for _, comment := range thread.Comments {
		wishes.Apply(comment.Body, comment.Author.Login)
	}
	if !thread.LabelsKnown {
		facts.Labels = wishes.Labels
	}
	if !thread.AssigneesKnown {
		facts.Assignees = wishes.Assignees
	}
	thread.Labels = facts.Labels
	facts.Clues = cluesOf(thread.Issue, facts.Form, thread.Comments)
	facts.Owners = ownersOf(facts, thread.LabelsKnown)
	facts.lacks(GapComments, thread.CommentsMissing)
	// Commands stand in for labels and assignees only if all of the comments are there.
	facts.lacks(GapOwners, len(facts.Owners) == 0 && !thread.LabelsKnown && !thread.AssigneesKnown && thread.CommentsMissing)
	r.readReply(thread, &facts)
	r.readTurn(thread, &facts)
	readActivity(thread, &facts)
	r.readDuplicate(thread, &facts)
	if !slices.ContainsFunc(facts.Labels, untriagedLabel.MatchString) {
		facts.Triaged = slices.ContainsFunc(facts.Labels, triagedLabel.MatchString) || len(facts.Assignees) > 0 || thread.Milestone != "" || facts.Answered
		facts.lacks(GapTriage, !facts.Triaged && slices.Contains(facts.Unknown, GapReply))
	}
	return facts
}

var (
	untriagedLabel = regexp.MustCompile(`(?i)needs?[ _:/-]+triage|triage[ _:/-]+(?:needed|pending)|^(?:un)?triage$|untriaged|not[ _-](?:yet[ _-])?triaged|unconfirmed`)
	triagedLabel   = regexp.MustCompile(`(?i)^(?:triage|priority)[ :/-]|^p\d$|triaged|confirmed|accepted|help wanted|good first issue`)
	ownerLabel     = regexp.MustCompile(`(?i)^(sig|wg|team)[/:-] ?(\S.*)$`)
)

// ownersOf spells a SIG as a test's tag does, so that one owner has both tests and issues.
func ownersOf(facts Facts, labelsKnown bool) (owners []string) {
	for _, label := range facts.Labels {
		if match := ownerLabel.FindStringSubmatch(label); match != nil {
			owners = lists.AppendNew(owners, strings.ToLower(match[1]+"-"+match[2]))
		}
	}
	if facts.Form != nil && (len(owners) == 0 || !labelsKnown) {
		for _, sig := range facts.Form.SIGs {
			owners = lists.AppendNew(owners, "sig-"+sig)
		}
	}
	if len(owners) == 0 {
		for _, assignee := range facts.Assignees {
			owners = append(owners, "@"+assignee)
		}
	}
	return owners
}
