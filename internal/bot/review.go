package bot

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// ReviewHolds are what a draft can be held with because of its review.
var ReviewHolds = []string{HeldForApproval, HeldAsDismissed, heldAsPartlyApproved}

// review returns how a subject stands with the maintainers, and what that holds it with. An approval from before since is spent.
func (p *planner) review(s subject, since time.Time) (Outcome, string) {
	parts := s.parts
	// Another error of the same breakage that comes after an approval is no reason to ask again.
	if lead := p.Decisions[s.ClusterID]; lead.Review == curation.Approved {
		parts = slices.DeleteFunc(slices.Clone(parts), func(c ci.Cause) bool {
			return p.Decisions[c.ClusterID].Review == "" && c.FirstSeen.After(lead.Reviewed)
		})
	}
	whole := curation.Join(lists.Map(parts, func(c ci.Cause) curation.Decisions { return p.Decisions[c.ClusterID] })...)
	if whole.Review == curation.Approved && whole.Reviewed.Before(since) {
		whole.Review = ""
	}
	// The dismissal of a breakage also holds for the errors that it fails with later.
	own := slices.DeleteFunc(slices.Clone(s.Signatures), func(signature string) bool {
		return slices.ContainsFunc(s.parts, func(c ci.Cause) bool { return slices.Contains(c.Signatures, signature) })
	})
	if last, _ := p.reviews.find(own); last.Outcome == Dismissed {
		whole.Review = curation.Dismissed
	}
	return Reviewed(whole.Review, p.policy)
}

// Reviewed is a draft's Review and Held after maintainers' decisions on its failures, if any.
func Reviewed(decision curation.Review, policy Policy) (review Outcome, held string) {
	switch {
	case decision == curation.Dismissed:
		return Dismissed, HeldAsDismissed
	case decision == curation.Approved:
		return Approved, ""
	case policy.Approval && decision == curation.PartlyApproved:
		return Waiting, heldAsPartlyApproved
	case policy.Approval:
		return Waiting, HeldForApproval
	}
	return Drafted, ""
}

func (p *planner) muted(cluster int64) string {
	if until := p.Decisions[cluster].MutedUntil; until.After(p.now) {
		return "Its cluster is muted until " + date(until) + "."
	}
	return ""
}

func (p *planner) mutedPart(s subject) string {
	for _, part := range s.parts {
		if until := p.Decisions[part.ClusterID].MutedUntil; until.After(p.now) && part.ClusterID != s.ClusterID {
			return fmt.Sprintf("It also stands for cluster %d, which is muted until %s.", part.ClusterID, date(until))
		} else if until.After(p.now) {
			return p.muted(part.ClusterID)
		}
	}
	return ""
}

// leftAlone says so if some of a subject's failures are muted or dismissed.
func (p *planner) leftAlone(s subject) string {
	if slices.ContainsFunc(s.parts, func(c ci.Cause) bool { return p.Decisions[c.ClusterID].Review == curation.Dismissed }) {
		return cmp.Or(p.mutedPart(s), HeldAsDismissed)
	}
	return p.mutedPart(s)
}
