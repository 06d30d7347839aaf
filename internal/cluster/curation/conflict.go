package curation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Consent is how much an edit may change about people's decisions.
type Consent int

const (
	// NoChange refuses an edit after which any failure would come under other decisions.
	NoChange Consent = iota
	// NoConflict lets a decision that keeps the bot quiet spread to more failures, and refuses to overrule any.
	NoConflict
	// AnyChange refuses nothing.
	AnyChange
)

// Side is some failures of a cluster that an edit would bring together with others.
type Side struct {
	Cluster int64
	Decisions
	// LostTitle is a person's title that would no longer be shown.
	LostTitle string
	// Filed means that the bot has acted on its approval.
	Filed bool
	// Covering are the ids of the issues that cover it.
	Covering []int64
}

// Effect is one thing that an edit would change about a decision.
type Effect struct {
	// Kind is mute, dismissal, approval, link or title.
	Kind string
	// Cluster is the one whose failures it would change for.
	Cluster int64
	// Conflict means that a decision would be overruled, and not only extended.
	Conflict bool
	Text     string
}

// ConflictError refuses an edit that has more effects than were consented to.
type ConflictError struct{ Effects []Effect }

func (e *ConflictError) Error() string {
	return strings.Join(lists.Map(e.Effects, func(e Effect) string { return e.Text }), " ")
}

// Check returns a *ConflictError with all the effects, if any of them goes too far.
func (c Consent) Check(effects []Effect) error {
	if c == AnyChange || !slices.ContainsFunc(effects, func(e Effect) bool { return e.Conflict || c == NoChange }) {
		return nil
	}
	return &ConflictError{effects}
}

// Effects says what would change if the sides were one cluster. Issues has the name of each issue that a side has decided on.
func Effects(sides []Side, issues map[int64]string, now time.Time) (effects []Effect) {
	whole := Join(lists.Map(sides, func(s Side) Decisions { return s.Decisions })...)
	first := func(has func(Side) bool) int64 { return sides[slices.IndexFunc(sides, has)].Cluster }
	for _, side := range sides {
		add := func(kind string, conflict bool, format string, args ...any) {
			effects = lists.AppendNew(effects, Effect{kind, side.Cluster, conflict, fmt.Sprintf(format, args...)})
		}
		approved := side.Review == Approved && !side.Filed
		if until := whole.MutedUntil; until.After(now) && until.After(side.MutedUntil) {
			muted := first(func(s Side) bool { return s.MutedUntil.Equal(until) })
			if day := until.UTC().Format(time.DateOnly); approved {
				add("approval", true, "The draft of cluster %d is approved, but cluster %d is muted. Together they would get no issue until %s.", side.Cluster, muted, day)
			} else {
				add("mute", false, "Cluster %d is muted until %s. Its failures would be together with those of cluster %d, which would be muted as long.", muted, day, side.Cluster)
			}
		}
		switch {
		case whole.Review == Dismissed && side.Review != Dismissed:
			dismissed := first(func(s Side) bool { return s.Review == Dismissed })
			if approved {
				add("approval", true, "The draft of cluster %d is approved, but that of cluster %d is dismissed. Together they would be dismissed, and get no issue.", side.Cluster, dismissed)
			} else {
				add("dismissal", false, "The draft of cluster %d is dismissed. Its failures would be together with those of cluster %d, which the bot would leave alone too.", dismissed, side.Cluster)
			}
		case whole.Review == PartlyApproved && approved:
			add("approval", true, "The draft of cluster %d is approved, but the failures of cluster %d are not. Together they would need a new approval.",
				side.Cluster, first(func(s Side) bool { return s.Review != Approved }))
		}
		for _, issue := range whole.Confirmed {
			confirmed := first(func(s Side) bool { return slices.Contains(s.Confirmed, issue) })
			if name, known := issues[issue]; known && slices.Contains(side.Rejected, issue) {
				add("link", true, "Issue %s is rejected for cluster %d, but confirmed for cluster %d. Together they would have it as their issue.", name, side.Cluster, confirmed)
			}
		}
		for _, issue := range whole.Rejected {
			rejected := first(func(s Side) bool { return slices.Contains(s.Rejected, issue) })
			if name, known := issues[issue]; known && slices.Contains(side.Covering, issue) && !slices.Contains(side.Rejected, issue) {
				add("link", true, "Issue %s covers cluster %d, but is rejected for cluster %d. Together they would not have it, and the bot could file another.", name, side.Cluster, rejected)
			}
		}
		if side.LostTitle != "" {
			add("title", false, "The title of cluster %d, “%s”, would not be shown until the merge is undone.", side.Cluster, side.LostTitle)
		}
	}
	return effects
}

// Emptied is the effect of taking all failures from a cluster that has a person's title.
func Emptied(cluster int64, title string) Effect {
	return Effect{Kind: "title", Cluster: cluster, Text: fmt.Sprintf("All failures would leave cluster %d, and its title, “%s”, would not go with them.", cluster, title)}
}

// Refilled is the effect of giving a cluster that has a person's title only failures that it did not hold.
func Refilled(cluster int64, title string) Effect {
	return Effect{"title", cluster, true, fmt.Sprintf("Cluster %d would hold only other failures than it does now, and its title, “%s”, would head those.", cluster, title)}
}

// Ended has the effects of editing the rule of a cluster that has decisions, and no failure to carry them on.
func Ended(cluster int64, d Decisions, now time.Time) (effects []Effect) {
	add := func(kind, what string) {
		effects = append(effects, Effect{kind, cluster, true, fmt.Sprintf("Cluster %d has no failures, so %s would end with this change to its rule.", cluster, what)})
	}
	if d.MutedUntil.After(now) {
		add("mute", "its mute")
	}
	switch d.Review {
	case Dismissed:
		add("dismissal", "the dismissal of its draft")
	case Approved:
		add("approval", "the approval of its draft")
	}
	if len(d.Confirmed)+len(d.Rejected) > 0 {
		add("link", "the decisions on its links")
	}
	return effects
}
