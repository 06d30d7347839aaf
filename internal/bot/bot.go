// Package bot decides what to write to the tracker, words it, and orders the writes so that none is
// made twice. It has no database, network or clock of its own.
package bot

import (
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Mode is how far the bot may go.
type Mode string

const (
	ModeOff Mode = "off"
	// ModePlan drafts, and writes nothing to GitHub.
	ModePlan Mode = "plan"
	ModeLive Mode = "live"
)

const day = 24 * time.Hour

// Action is a kind of thing that the bot does. The values are stored.
type Action string

const (
	File Action = "file"
	// Update rewrites the bot's section of its own issue.
	Update      Action = "update"
	Close       Action = "close"
	Reopen      Action = "reopen"
	Comment     Action = "comment"
	EditComment Action = "edit_comment"
	Label       Action = "label"
	Unlabel     Action = "unlabel"
	// Assign is only ever asked for by a triager.
	Assign Action = "assign"
)

// Draft is a write that the bot would make.
type Draft struct {
	Action Action
	// ClusterID is 0 if it concerns no one cause.
	ClusterID int64
	// Clusters are all that a review of it is about.
	Clusters   []int64
	Signatures []string
	// Repo is empty if there is nowhere to write. Issue is 0 for a new one.
	Repo  string
	Issue int
	Title string
	// Body is Markdown, without the marker. It is empty where no text changes.
	Body   string
	Labels []string
	// Reason says why it was chosen.
	Reason string
	// Held says why it may not be made now. It is empty if it may.
	Held string
	// Review is Drafted, Waiting, Approved or Dismissed. It is empty for a write that is not put to the maintainers.
	Review Outcome

	// Topic tells it from other writes of its kind to the same issue. No topic is done twice.
	Topic string
	// CommentID is the comment to edit.
	CommentID int64
	// StateReason and DuplicateOfID go with Close.
	StateReason   string
	DuplicateOfID int64

	// mark is what its marker is to say, and onto the issue's body that it changes.
	mark marker
	onto *string
	// onset is that of a new issue's cause.
	onset time.Time
}

// Waits reports whether approval is the next thing that it needs.
func (d Draft) Waits() bool { return d.Held == HeldForApproval || d.Held == heldAsPartlyApproved }

// NeedsApproval reports whether approving it would lift a hold.
func (d Draft) NeedsApproval() bool {
	return d.Review == Waiting || d.Review == Drafted && adviceOn(d.Held).approvable
}

// Outcome is what became of an action. The values are stored.
type Outcome string

const (
	Drafted Outcome = "drafted"
	Held    Outcome = "held"
	// Waiting is a draft that needs approval. The next three are a maintainer's decisions.
	Waiting   Outcome = "waiting"
	Approved  Outcome = "approved"
	Dismissed Outcome = "dismissed"
	Withdrawn Outcome = "withdrawn"
	// Sending lasts from just before a write until it is known whether it took effect.
	Sending Outcome = "sending"
	Done    Outcome = "done"
	// Lost is a write without an answer, whose marker did not turn up.
	Lost Outcome = "lost"
	// Refused is a write that GitHub would not take from us, or not now. Invalid is one whose content or issue it objected to.
	Refused Outcome = "refused"
	Invalid Outcome = "invalid"
)

// Entry is a line of the bot's log.
type Entry struct {
	At      time.Time
	Action  Action
	Outcome Outcome
	// Key names a write, and is repeated in its marker.
	Key, Topic string
	Signatures []string
	Title      string
	// Reason says why the action was chosen, and Detail what else there is to say of its outcome.
	Reason, Detail string
	// Issue is known for a new one, as is Author, once it is Done.
	Issue  int
	Author ci.Account
	// AskedBy is the triager who wanted the write. It is empty for what the bot chose itself.
	AskedBy string
}

// Entry is the line that records the draft as about to be sent.
func (d Draft) Entry(key string, now time.Time) Entry {
	return Entry{At: now, Action: d.Action, Outcome: Sending, Key: key, Topic: d.Topic, Signatures: d.Signatures, Title: d.Title, Reason: d.Reason, Issue: d.Issue}
}
