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
const Version = 1

// Who an open issue waits for.
const (
	ForMaintainer = "maintainer"
	ForAuthor     = "author"
)

// Thread is an issue with its comments, oldest first.
type Thread struct {
	ci.Issue
	// LabelsKnown and AssigneesKnown are false where an export does not say.
	LabelsKnown, AssigneesKnown bool
	// Mirrored is false of one known only from a file, which may leave out its comments.
	Mirrored bool
	Comments []ci.Comment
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
	// Responded is the first reply of a maintainer other than the author, and Active the last word of any person.
	Responded, Active time.Time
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
	r.readConversation(thread, &facts)
	facts.Triaged = !slices.ContainsFunc(facts.Labels, untriagedLabel.MatchString) && (slices.ContainsFunc(facts.Labels, triagedLabel.MatchString) ||
		len(facts.Assignees) > 0 || thread.Milestone != "" || !facts.Responded.IsZero())
	return facts
}

var (
	untriagedLabel = regexp.MustCompile(`(?i)needs?[ _:/-]+triage|triage[ _:/-]+(?:needed|pending)|^(?:un)?triage$|untriaged|not[ _-](?:yet[ _-])?triaged|unconfirmed`)
	triagedLabel   = regexp.MustCompile(`(?i)^(?:triage|priority)[ :/-]|^p\d$|triaged|confirmed|accepted|help wanted|good first issue`)
	askingLabel    = regexp.MustCompile(`(?i)needs?[ _:/-]+(?:more[ _-])?(?:info|repro|feedback)|(?:waiting|awaiting)[ _:-]*(?:for|on)?[ _:-]*(?:info|author|reporter|response|feedback|user)`)
	ownerLabel     = regexp.MustCompile(`(?i)^(sig|wg|team)[/:-] ?(\S.*)$`)
	botLogin       = regexp.MustCompile(`(?:[-_]bot|robot|^codecov(?:-commenter)?|Bot)$`)
	question       = regexp.MustCompile(`(?i)\?(?:\s|$)|\bplease (?:provide|share|attach|try|confirm|post|add)`)
)

func isBot(account ci.Account) bool {
	return account.IsApp() || botLogin.MatchString(account.Login)
}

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

// isMaintainer goes by the settings, and then by GitHub's association. With neither, anyone but the author counts.
func (r *Reader) isMaintainer(who ci.Account, association string, author ci.Account) bool {
	if slices.ContainsFunc(r.settings.Maintainers, func(login string) bool { return strings.EqualFold(strings.TrimPrefix(login, "@"), who.Login) }) {
		return true
	}
	if association == "" {
		return len(r.settings.Maintainers) == 0 && !who.Is(author)
	}
	return association == "OWNER" || association == "MEMBER" || association == "COLLABORATOR"
}

// readConversation finds whose turn it is. Bots, and comments that are only commands, take no turn.
func (r *Reader) readConversation(thread Thread, facts *Facts) {
	facts.Active = thread.Created
	if len(thread.Comments) == 0 && thread.Updated.After(thread.Created) && !thread.Mirrored {
		// An export without comments shows only that something happened.
		facts.Active = thread.Updated
	}
	ownIssue := isBot(thread.Author) || IsOurs(thread.Body) || r.isMaintainer(thread.Author, thread.Association, thread.Author)
	if !ownIssue {
		facts.Waiting = ForMaintainer
	}
	authorSpokeLast := false
	for _, comment := range thread.Comments {
		if isBot(comment.Author) || IsOurs(comment.Body) {
			continue
		}
		facts.Active, authorSpokeLast = comment.Created, comment.Author.Is(thread.Author)
		maintainer, words := r.isMaintainer(comment.Author, comment.Association, thread.Author), ownWords(comment.Body)
		if maintainer && !authorSpokeLast && facts.Responded.IsZero() {
			facts.Responded = comment.Created
		}
		switch {
		case words == "":
		case maintainer && !authorSpokeLast && question.MatchString(words):
			facts.Waiting = ForAuthor
		case maintainer:
			facts.Waiting = ""
		case authorSpokeLast:
			facts.Waiting = ForMaintainer
		}
	}
	if !authorSpokeLast && slices.ContainsFunc(facts.Labels, askingLabel.MatchString) {
		facts.Waiting = ForAuthor
	}
}

func ownWords(markdown string) string {
	return joinLines(slices.DeleteFunc(Lines(markdown), func(l Line) bool { return !l.IsProse() || commandLine.MatchString(l.Text) }))
}
