package triage

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

var (
	askingLabel = regexp.MustCompile(`(?i)needs?[ _:/-]+(?:more[ _-])?(?:info|repro|feedback)|(?:waiting|awaiting)[ _:-]*(?:for|on)?[ _:-]*(?:info|author|reporter|response|feedback|user)`)
	botLogin    = regexp.MustCompile(`(?:[-_]bot|robot|^codecov(?:-commenter)?|Bot)$`)
	question    = regexp.MustCompile(`(?i)\?(?:\s|$)|\bplease (?:provide|share|attach|try|confirm|post|add)`)
	// GitHub's way to mark a duplicate, and the usual ways to say it on closing one.
	duplicateOf = regexp.MustCompile(`(?im)^\s*(?:clos(?:ing|ed)(?: this)?,? (?:as )?(?:a )?)?dup(?:licate|e)? of #(\d{1,9})\b[^?\n]*$`)
)

// forUnknown is a turn that cannot be told.
const forUnknown = "?"

func isBot(account ci.Account) bool {
	return account.IsApp() || botLogin.MatchString(account.Login)
}

func isPersons(comment ci.Comment) bool { return !isBot(comment.Author) && !IsOurs(comment.Body) }

// isMaintainer goes by the settings, and then by GitHub's association. With neither, anyone but the author counts.
func (r *Reader) isMaintainer(who ci.Account, association string, author ci.Account) bool {
	if slices.ContainsFunc(r.settings.Maintainers, func(login string) bool { return strings.EqualFold(strings.TrimPrefix(login, "@"), who.Login) }) {
		return true
	}
	if association == "" {
		return len(r.settings.Maintainers) == 0 && !who.Is(author)
	}
	return ci.HasAccess(association)
}

// speaker is what is known of who wrote a comment.
type speaker struct {
	// mayBeAuthor and mayBeMaintainer are set where an export leaves out the names that would tell.
	author, mayBeAuthor, maintainer, mayBeMaintainer bool
}

func (r *Reader) speakerOf(comment ci.Comment, thread Thread) speaker {
	// GitHub itself leaves out only the name of a deleted account.
	unnamed := !thread.Mirrored && (comment.Author == ci.Account{} || thread.Author == ci.Account{})
	if unnamed && comment.Association == "" && (comment.Author.Login == "" || len(r.settings.Maintainers) == 0) {
		return speaker{mayBeAuthor: true, mayBeMaintainer: true}
	}
	return speaker{author: comment.Author.Is(thread.Author), mayBeAuthor: unnamed, maintainer: r.isMaintainer(comment.Author, comment.Association, thread.Author)}
}

// readReply finds the first reply of a maintainer other than the author.
func (r *Reader) readReply(thread Thread, facts *Facts) {
	// The first reply may be one that is missing, undated or unnamed.
	doubt := thread.CommentsMissing
	for _, comment := range thread.Comments {
		who := r.speakerOf(comment, thread)
		switch {
		case !isPersons(comment):
		case who.mayBeMaintainer:
			doubt = true
		case who.maintainer && !who.author:
			if doubt = doubt || comment.Created.IsZero(); !facts.Answered && !doubt {
				facts.Responded = comment.Created
			}
			facts.Answered = true
		}
	}
	facts.lacks(GapReply, doubt && !facts.Answered)
}

// readTurn finds whose turn it is. Bots, and comments that are only commands, take no turn.
func (r *Reader) readTurn(thread Thread, facts *Facts) {
	turn, authorSpokeLast := ForMaintainer, false
	named := thread.Author != ci.Account{} || thread.Association != ""
	if isBot(thread.Author) || IsOurs(thread.Body) || named && r.isMaintainer(thread.Author, thread.Association, thread.Author) {
		turn = ""
	}
	unordered := false
	for _, comment := range thread.Comments {
		if !isPersons(comment) {
			continue
		}
		// Only GitHub's own ids put undated comments in order.
		unordered = unordered || comment.Created.IsZero() && comment.ID < 0 && len(thread.Comments) > 1
		who, words := r.speakerOf(comment, thread), ownWords(comment.Body)
		switch authorSpokeLast = who.author; {
		case words == "":
		case who.maintainer && !who.author && question.MatchString(words):
			turn = ForAuthor
		case who.maintainer:
			turn = ""
		case who.author:
			turn = ForMaintainer
		case who.mayBeMaintainer, who.mayBeAuthor && turn != ForMaintainer:
			turn = forUnknown
		}
	}
	if thread.CommentsMissing || unordered {
		turn, authorSpokeLast = forUnknown, false
	}
	if !authorSpokeLast && slices.ContainsFunc(facts.Labels, askingLabel.MatchString) {
		turn = ForAuthor
	}
	if facts.lacks(GapTurn, turn == forUnknown); turn != forUnknown {
		facts.Waiting = turn
	}
}

// readActivity finds the last word of any person. Where that may be missing, the last change of any kind is the latest that it can be.
func readActivity(thread Thread, facts *Facts) {
	facts.Active = thread.Created
	// A file may leave out the event that says when it was reopened.
	doubt := thread.CommentsMissing || !thread.Mirrored && thread.StateReason == "reopened"
	for _, comment := range thread.Comments {
		if isPersons(comment) {
			facts.Active = comment.Created
		}
	}
	if doubt && thread.Updated.IsZero() || facts.Active.IsZero() || doubt && thread.Updated.After(facts.Active) {
		facts.Active = thread.Updated
	}
}

// readDuplicate finds the issue that the author or a maintainer last said this one duplicates.
func (r *Reader) readDuplicate(thread Thread, facts *Facts) {
	for _, comment := range thread.Comments {
		who, said := r.speakerOf(comment, thread), duplicateOf.FindStringSubmatch(comment.Body)
		if said == nil || !who.author && !who.maintainer && thread.StateReason != "duplicate" {
			continue
		}
		if number, _ := strconv.Atoi(said[1]); number != thread.Number { // It is nine digits at most.
			facts.DuplicateOf = number
		}
	}
}

func ownWords(markdown string) string {
	return joinLines(slices.DeleteFunc(Lines(markdown), func(l Line) bool { return !l.IsProse() || commandLine.MatchString(l.Text) }))
}
