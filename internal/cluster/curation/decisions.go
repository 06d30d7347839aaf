package curation

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Review is what maintainers have said of the bot's draft about some failures. The values are stored.
type Review string

const (
	Approved  Review = "approved"
	Dismissed Review = "dismissed"
	// PartlyApproved is what comes of joining approved failures with others. It lets the bot do no more than no review does.
	PartlyApproved Review = "mixed"
)

// Decisions are what people have decided about some failures. They go with those from cluster to cluster,
// and a cluster's own are the Join of its failures'. The zero value is for failures that nobody has decided on.
type Decisions struct {
	MutedUntil time.Time
	Review     Review
	Reviewed   time.Time
	// Confirmed and Rejected are the ids of the issues that are about the failures, and that are not. Both are sorted.
	Confirmed, Rejected []int64
}

// IsZero reports whether nothing is decided.
func (d Decisions) IsZero() bool {
	return d.MutedUntil.IsZero() && d.Review == "" && len(d.Confirmed)+len(d.Rejected) == 0
}

// Join is what holds for some failures together. The bot writes about a cluster as a whole, so where they
// differ, what keeps it quiet wins: a mute, a dismissal, a confirmed issue, and the lack of an approval.
func Join(parts ...Decisions) (whole Decisions) {
	for i, part := range parts {
		if part.MutedUntil.After(whole.MutedUntil) {
			whole.MutedUntil = part.MutedUntil
		}
		switch {
		case i == 0, part.Review == Dismissed && whole.Review != Dismissed:
			whole.Review, whole.Reviewed = part.Review, part.Reviewed
		case whole.Review == part.Review:
			whole.Reviewed = slices.MinFunc([]time.Time{whole.Reviewed, part.Reviewed}, time.Time.Compare)
		case whole.Review != Dismissed:
			whole.Review, whole.Reviewed = PartlyApproved, time.Time{}
		}
		whole.Confirmed, whole.Rejected = lists.AppendNew(whole.Confirmed, part.Confirmed...), lists.AppendNew(whole.Rejected, part.Rejected...)
	}
	slices.Sort(whole.Confirmed)
	whole.Rejected = lists.SortedSet(without(whole.Rejected, whole.Confirmed...))
	return whole
}

// Link records that an issue is about the failures, or is not. With nil it withdraws that.
func (d *Decisions) Link(issue int64, confirmed *bool) {
	d.Confirmed, d.Rejected = without(d.Confirmed, issue), without(d.Rejected, issue)
	if confirmed != nil && *confirmed {
		d.Confirmed = lists.SortedSet(append(d.Confirmed, issue))
	} else if confirmed != nil {
		d.Rejected = lists.SortedSet(append(d.Rejected, issue))
	}
}

func without(ids []int64, unwanted ...int64) []int64 {
	return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return slices.Contains(unwanted, id) })
}
