package bot

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

var errKilled, errGitHub = errors.New("killed"), errors.New("GitHub failed")

const personsNote = "A person's note."

// world is a tracker, a database and a faulty line between them, all in memory. It is the Desk of
// every instance, and fails the test when the tracker gets a write that it should not.
type world struct {
	t      *testing.T
	random *rand.Rand
	policy Policy
	now    time.Time
	// truth is CI and the tracker. Mirror and log are the database.
	truth, mirror Facts
	log           []Entry
	// inFlight is a write whose sender has died or given up, and that GitHub is still working on.
	inFlight func()
	faulty   bool
	// made counts the writes that took effect, and faults those that went wrong, by kind.
	made    map[Action]int
	faults  map[string]int
	updated map[int]time.Time
	noted   map[int]bool
}

func (w *world) strikes(fault string, oneIn int) bool {
	struck := w.faulty && w.random.IntN(oneIn) == 0
	if struck {
		w.faults[fault]++
	}
	return struck
}

func (w *world) Now() time.Time { return w.now }

func (w *world) Next(ctx context.Context) (Decision, error) {
	facts := w.truth
	facts.Issues, facts.Comments, facts.MirrorComplete, facts.Log = w.mirror.Issues, w.mirror.Comments, w.mirror.MirrorComplete, w.log
	decision := Next(facts, w.policy, w.now)
	for _, entry := range decision.Recovered {
		if err := w.Settle(ctx, entry); err != nil {
			return decision, err
		}
	}
	return decision, nil
}

func (w *world) Mirror(context.Context) error {
	if w.strikes("a failed read", 15) {
		w.mirror.MirrorComplete = false
		return errGitHub
	}
	w.mirror = Facts{Issues: slices.Clone(w.truth.Issues), Comments: slices.Clone(w.truth.Comments), MirrorComplete: true}
	return nil
}

func (w *world) Exclusively(_ context.Context, _ Draft, write func() error) error { return write() }

func (w *world) Pause(_ context.Context, d time.Duration) error {
	if w.now = w.now.Add(d); d >= 10*time.Second && w.inFlight != nil {
		w.inFlight()
		w.inFlight = nil
	}
	return nil
}

func (w *world) Begin(_ context.Context, entry Entry) error {
	if slices.ContainsFunc(w.log, func(e Entry) bool { return e.Outcome == Sending }) {
		w.t.Fatal("a write began before the last was settled")
	}
	if w.log = append(w.log, entry); w.strikes("a kill before sending", 15) {
		return errKilled
	}
	return nil
}

func (w *world) Settle(_ context.Context, entry Entry) error {
	if at := slices.IndexFunc(w.log, func(e Entry) bool { return e.Key == entry.Key }); at < 0 {
		w.log = append(w.log, entry)
	} else if w.log[at].Outcome != Done {
		w.log[at] = entry
	}
	return nil
}

func (w *world) Send(ctx context.Context, d Draft, entry Entry) (Outcome, error) {
	fault, key := errGitHub, entry.Key
	switch {
	case w.strikes("403 or 429", 12):
		entry.Outcome = Refused
	case w.strikes("5xx with no effect", 12):
	case w.strikes("a lost reply", 8):
		w.receive(d, key)
	case w.strikes("a time-out with a late effect", 10):
		w.inFlight = func() { w.receive(d, key) }
	case w.strikes("a kill between send and record", 8):
		w.inFlight = func() { w.receive(d, key) }
		return "", errKilled
	default:
		entry.Outcome, entry.Issue, entry.Author, fault = Done, w.receive(d, key), robot, nil
		w.mirror.Issues, w.mirror.Comments = slices.Clone(w.truth.Issues), slices.Clone(w.truth.Comments)
	}
	return entry.Outcome, errors.Join(fault, w.Settle(ctx, entry))
}

// issuesOf are the bot's, by the test that their titles name.
func (w *world) issuesOf(test string) []ci.Issue {
	return slices.DeleteFunc(slices.Clone(w.truth.Issues), func(i ci.Issue) bool { return i.Author != robot || !strings.Contains(i.Title, test) })
}

func isOpen(issue ci.Issue) bool { return issue.State == ci.IssueOpen }

func (w *world) receive(d Draft, key string) (number int) {
	open, today := 0, 0
	for _, issue := range w.issuesOf("") {
		if isOpen(issue) {
			open++
		}
		if w.now.Sub(issue.Created) < day-time.Minute {
			today++
		}
	}
	earlier := w.issuesOf(testOf(d.ClusterID))
	switch {
	case (d.Action == File || d.Action == Reopen) && open >= w.policy.MaxOpen, d.Action == File && today >= w.policy.MaxNewPerDay:
		w.t.Fatalf("%s with %d open and %d filed today", d.Action, open, today)
	case d.Action == File && (len(earlier) > 0 && !w.policy.Successor || slices.ContainsFunc(earlier, isOpen) || d.ClusterID == personsCause):
		w.t.Fatalf("a second issue for cause %d", d.ClusterID)
	case d.Action == Comment && slices.ContainsFunc(w.truth.Comments, func(c ci.Comment) bool { return c.Number == d.Issue && strings.Contains(c.Body, "topic="+d.Topic+" ") }):
		w.t.Fatalf("a second comment on %s", d.Topic)
	case d.Action == Close && (w.failing(d.ClusterID) || !isOpen(w.truth.Issues[d.Issue-1])), d.Action == Reopen && w.truth.Issues[d.Issue-1].StateReason != "completed":
		w.t.Fatalf("%s of %+v", d.Action, w.truth.Issues[d.Issue-1])
	case d.Action == Update || d.Action == EditComment:
		turns := d.Action == EditComment && strings.Contains(d.Body, "has stopped") != strings.Contains(w.truth.Comments[d.CommentID-1].Body, "has stopped")
		if !turns && w.now.Sub(w.updated[d.Issue]) < day-time.Minute {
			w.t.Fatalf("two edits of issue %d in a day", d.Issue)
		}
		w.updated[d.Issue] = w.now
	}
	w.made[d.Action]++
	if number = enact(&w.truth, d, key, w.now); w.noted[number] && !strings.Contains(w.truth.Issues[number-1].Body, personsNote) {
		w.t.Fatalf("%s wiped a person's edit", d.Action)
	}
	return number
}

func (w *world) failing(cluster int64) bool {
	return slices.ContainsFunc(w.truth.Causes, func(c ci.Cause) bool { return c.ClusterID == cluster })
}
