package bot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

const shownDetail = "GitHub's answer was lost, and the issue shows the change."

// ledger is what the bot has written, by its log and by the markers in the mirror.
type ledger struct {
	entries []Entry
	// recovered are the entries that the markers added or corrected.
	recovered []Entry
	// doubtful are issues with a marker that may be ours, as entries.
	doubtful []Entry
	issues   map[int]ci.Issue
	// markers are those of the issues.
	markers map[int]marker
	// notes are the bot's comments, and unsure those that may be.
	notes, unsure map[topic]note
	done          map[writeKey]bool

	own               []ci.Account
	identified, isApp bool
}

// topic is what a write to an issue is about.
type topic struct {
	issue int
	name  string
}

// writeKey identifies a write, so that none is made twice.
type writeKey struct {
	Action
	topic
}

// note is a comment that carries a marker.
type note struct {
	ci.Comment
	marker
}

func newLedger(facts Facts, policy Policy) *ledger {
	l := &ledger{
		entries: slices.Clone(facts.Log), issues: map[int]ci.Issue{}, markers: map[int]marker{},
		notes: map[topic]note{}, unsure: map[topic]note{}, done: map[writeKey]bool{},
		own: []ci.Account{facts.Self, {Login: policy.Account}}, identified: facts.Self.Login != "" || policy.Account != "", isApp: facts.SelfIsApp,
	}
	filed := map[int]bool{}
	for _, entry := range l.entries {
		if entry.Outcome == Done && !l.isOwn(entry.Author) && entry.Author.Login != "" {
			l.own = append(l.own, entry.Author)
		}
		filed[entry.Issue] = filed[entry.Issue] || entry.Outcome == Done && entry.Action == File
	}
	var unclaimed []Entry
	for _, issue := range facts.Issues {
		found, ok := readMarker(issue.Body)
		l.issues[issue.Number], l.markers[issue.Number] = issue, found
		if !ok || issue.PullRequest {
			continue
		}
		l.claim(found.write, issue.Number, issue.Author)
		if !filed[issue.Number] && !l.claim(found.key, issue.Number, issue.Author) {
			unclaimed = append(unclaimed, Entry{
				At: issue.Created, Action: File, Outcome: Done, Key: fmt.Sprintf("%s-%d", found.key, issue.Number),
				Signatures: found.signatures, Title: issue.Title, Issue: issue.Number, Author: issue.Author,
				Reason: "It was filed earlier by the bot's account.", Detail: "The log did not have it, and it was found by its marker.",
			})
		}
	}
	l.readComments(facts.Comments)
	for _, entry := range unclaimed {
		if l.isOwn(entry.Author) {
			l.entries, l.recovered = append(l.entries, entry), append(l.recovered, entry)
		} else if l.mayBeOwn(entry.Author) {
			l.doubtful = append(l.doubtful, entry)
		}
	}
	for i, entry := range l.entries {
		if entry.Outcome == Sending && l.shows(entry) {
			l.settle(i, shownDetail)
		}
		if l.entries[i].Outcome == Done {
			l.done[writeKey{entry.Action, topic{entry.Issue, entry.Topic}}] = true
		}
	}
	return l
}

func (l *ledger) isOwn(author ci.Account) bool { return slices.ContainsFunc(l.own, author.Is) }

// mayBeOwn holds only while the bot does not know its account. That could be anyone's, unless it is known to be an app's.
func (l *ledger) mayBeOwn(author ci.Account) bool {
	return !l.identified && (author.IsApp() || !l.isApp)
}

// claim settles a write by its key. Nobody can know a key before its write has taken effect, so
// the first text that has it is that write's.
func (l *ledger) claim(key string, issue int, author ci.Account) bool {
	i := slices.IndexFunc(l.entries, func(e Entry) bool { return e.Key == key && e.Outcome != Done && (e.Issue == 0 || e.Issue == issue) })
	if key == "" || i < 0 || !l.isOwn(author) && !l.mayBeOwn(author) {
		return false
	}
	l.entries[i].Issue, l.entries[i].Author, l.own = issue, author, append(l.own, author)
	l.settle(i, "GitHub's answer was lost, and the write was found by its marker.")
	return true
}

func (l *ledger) settle(i int, detail string) {
	l.entries[i].Outcome, l.entries[i].Detail = Done, detail
	l.recovered = append(l.recovered, l.entries[i])
}

func (l *ledger) readComments(comments []ci.Comment) {
	var notes []note
	for _, comment := range comments {
		if found, ok := readCommentMarker(comment.Body); ok {
			l.claim(found.key, comment.Number, comment.Author)
			l.claim(found.write, comment.Number, comment.Author)
			notes = append(notes, note{comment, found})
		}
	}
	for _, n := range slices.Backward(notes) {
		if l.isOwn(n.Author) {
			l.notes[topic{n.Number, n.topic}] = n
		} else if l.mayBeOwn(n.Author) {
			l.unsure[topic{n.Number, n.topic}] = n
		}
	}
}

// shows reports whether a write that has no place for a marker is seen to have taken effect.
func (l *ledger) shows(entry Entry) bool {
	issue, known := l.issues[entry.Issue]
	switch entry.Action {
	case Close:
		return issue.State == ci.IssueClosed && strings.HasPrefix(entry.Topic, staleTopic)
	case Label:
		return slices.Contains(issue.Labels, labelOf(entry.Topic))
	case Unlabel:
		return known && !slices.Contains(issue.Labels, labelOf(entry.Topic))
	}
	return false
}

// said reports whether the bot has made a comment, even one that a person has deleted since.
func (l *ledger) said(issue int, name string) bool {
	_, found := l.notes[topic{issue, name}]
	return found || l.done[writeKey{Comment, topic{issue, name}}]
}

// NeedsSelf reports whether some marker can only be judged by knowing the token's account.
func NeedsSelf(facts Facts) bool {
	keys := map[string]bool{}
	for _, entry := range facts.Log {
		keys[entry.Key] = entry.Outcome == Done
	}
	return slices.ContainsFunc(facts.Issues, func(issue ci.Issue) bool {
		found, marked := readMarker(issue.Body)
		return marked && !keys[fmt.Sprintf("%s-%d", found.key, issue.Number)] &&
			!slices.ContainsFunc(facts.Log, func(e Entry) bool { return e.Action == File && e.Issue == issue.Number })
	}) || slices.ContainsFunc(facts.Comments, func(comment ci.Comment) bool {
		found, marked := readCommentMarker(comment.Body)
		return marked && !keys[found.key]
	})
}

// Signatures lists those that the bot's issues may be about.
func Signatures(facts Facts) (signatures []string) {
	for _, entry := range facts.Log {
		if entry.Action == File {
			signatures = append(signatures, entry.Signatures...)
		}
	}
	for _, issue := range facts.Issues {
		found, _ := readMarker(issue.Body)
		signatures = append(signatures, found.signatures...)
	}
	return lists.SortedSet(signatures)
}

// bySignature indexes the entries that pass a test. A later one replaces an earlier.
type bySignature map[string]Entry

func index(entries []Entry, keep func(Entry) bool) bySignature {
	indexed := bySignature{}
	for _, entry := range entries {
		if entry.Action == File && keep(entry) {
			for _, signature := range entry.Signatures {
				indexed[signature] = entry
			}
		}
	}
	return indexed
}

// find returns the latest entry that has one of the signatures. Issues are in the order of their numbers.
func (b bySignature) find(signatures []string) (latest Entry, found bool) {
	for _, signature := range signatures {
		if entry, ok := b[signature]; ok && (!found || cmp.Or(entry.Issue-latest.Issue, entry.At.Compare(latest.At)) > 0) {
			latest, found = entry, true
		}
	}
	return latest, found
}
