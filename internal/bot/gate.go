package bot

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
)

// What a draft is held with while it is a maintainer's turn, and after a dismissal.
const (
	HeldForApproval = "It waits for a maintainer's approval."
	HeldAsDismissed = "A maintainer dismissed it."

	heldAsPartlyApproved = "It was approved, but has since been joined with failures that were not. It waits for a new approval."
)

// GitHub allows about 500.
const maxCreatedInAnHour = 400

func creates(action Action) bool { return action == File || action == Comment }

// gate lets drafts through until a cap is reached. Its reasons hold nothing that changes
// by itself, such as an age, because each new wording is a line in the log.
type gate struct {
	policy Policy
	ledger *ledger
	// closed is why nothing at all may be written.
	closed                     string
	sending, invalid, doubtful bySignature
	// stuck has the outcome of each other write that is on its way, or was rejected today.
	stuck                           map[writeKey]Outcome
	today, open, comments, thisHour int
}

func newGate(facts Facts, policy Policy, l *ledger, now time.Time) *gate {
	recent := func(e Entry) bool { return now.Sub(e.At) < day }
	g := &gate{
		policy: policy, ledger: l, stuck: map[writeKey]Outcome{},
		closed:   cmp.Or(obstacle(facts, policy, now), facts.Obstacle),
		sending:  index(l.entries, func(e Entry) bool { return e.Outcome == Sending }),
		invalid:  index(l.entries, func(e Entry) bool { return e.Outcome == Invalid && recent(e) }),
		doubtful: index(l.doubtful, func(Entry) bool { return true }),
	}
	commented := map[topic]bool{}
	for about, n := range l.notes {
		if now.Sub(n.Created) < day && isUnasked(about.name) {
			commented[about] = true
		}
	}
	// Whatever may be ours counts, so that doubt never takes the bot past a cap.
	for _, entry := range slices.Concat(l.entries, l.doubtful) {
		about := topic{entry.Issue, entry.Topic}
		if entry.Action != File && (entry.Outcome == Sending || entry.Outcome == Invalid && recent(entry)) {
			g.stuck[writeKey{entry.Action, about}] = entry.Outcome
		}
		if entry.Outcome != Done && entry.Outcome != Sending {
			continue
		}
		if entry.Action == Comment && recent(entry) && isUnasked(entry.Topic) {
			commented[about] = true
		}
		if creates(entry.Action) && now.Sub(entry.At) < time.Hour {
			g.thisHour++
		}
		if entry.Action == File && recent(entry) && entry.AskedBy == "" {
			g.today++
		}
		// An issue that was deleted or transferred has left the mirror, and takes no room.
		if issue, mirrored := l.issues[entry.Issue]; entry.Action == File && issue.State != ci.IssueClosed && (mirrored || entry.Outcome == Sending) {
			g.open++
		}
	}
	g.comments = len(commented)
	return g
}

func obstacle(facts Facts, policy Policy, now time.Time) string {
	switch {
	case facts.Repo.Name == "":
		return "There is no repository to file it in: give --bot-repo."
	case !facts.MirrorComplete:
		return "The issues of " + facts.Repo.Name + " are not completely mirrored, so it may have an issue already."
	case !facts.NewestRun.IsZero() && now.Sub(facts.NewestRun) > policy.StaleAfter:
		return fmt.Sprintf("The newest run, of %s, is more than %s old, so it may be fixed by now.", date(facts.NewestRun), span(policy.StaleAfter))
	}
	return ""
}

// pass returns why a draft is held back, or else counts it as made. Own is a reason of its own, if any.
func (g *gate) pass(d Draft, own string) string {
	if held := cmp.Or(g.doubt(d), own, g.closed); held != "" {
		return held
	}
	opens := d.Action == File || d.Action == Reopen || d.Action == Comment && isReturn(d.Topic)
	unasked := d.Action == Comment && isUnasked(d.Topic)
	switch {
	case opens && g.open >= g.policy.MaxOpen:
		return fmt.Sprintf("It would pass the cap of %s.", words.Count(g.policy.MaxOpen, "open issue"))
	case d.Action == File && g.today >= g.policy.MaxNewPerDay:
		return fmt.Sprintf("It would pass the cap of %s a day.", words.Count(g.policy.MaxNewPerDay, "new issue"))
	case unasked && g.comments >= g.policy.MaxCommentsPerDay:
		return fmt.Sprintf("It would pass the cap of %s a day on people's issues.", words.Count(g.policy.MaxCommentsPerDay, "comment"))
	case creates(d.Action) && g.thisHour >= maxCreatedInAnHour:
		return "It would come too near GitHub's hourly limit on new issues and comments."
	}
	if creates(d.Action) {
		g.thisHour++
	}
	if opens {
		g.open++
	}
	if d.Action == File {
		g.today++
	}
	if unasked {
		g.comments++
	}
	return ""
}

// hasRoomForIssue is false once pass would hold back every new issue.
func (g *gate) hasRoomForIssue() bool {
	return g.closed == "" && g.open < g.policy.MaxOpen && g.today < g.policy.MaxNewPerDay
}

// doubt returns why a draft could turn out to be a repeat.
func (g *gate) doubt(d Draft) string {
	about := topic{d.Issue, d.Topic}
	earlier := g.stuck[writeKey{d.Action, about}]
	if n, ok := g.ledger.unsure[about]; ok && d.Action == Comment {
		return whoseMarker("A comment", n.Author)
	}
	if d.Action == File {
		if entry, ok := g.doubtful.find(d.Signatures); ok {
			return whoseMarker(fmt.Sprint("Issue ", entry.Issue), entry.Author)
		}
		sent, _ := g.sending.find(d.Signatures)
		rejected, _ := g.invalid.find(d.Signatures)
		earlier = cmp.Or(sent.Outcome, rejected.Outcome)
	}
	switch earlier {
	case Sending:
		return "It was sent, and it is not yet known whether GitHub took it."
	case Invalid:
		return "GitHub rejected it as invalid, and it is tried again a day later."
	}
	return ""
}

func whoseMarker(what string, author ci.Account) string {
	return fmt.Sprintf("%s by %s carries its marker, and the bot cannot tell whether that is itself: name its account in the config.", what, cmp.Or(author.Login, "a deleted account"))
}

func span(d time.Duration) string {
	switch {
	case d%day == 0:
		return words.Count(int(d/day), "day")
	case d%time.Hour == 0:
		return words.Count(int(d/time.Hour), "hour")
	}
	return d.String()
}
