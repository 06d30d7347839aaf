package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/source/tracker"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// Without credentials even an answer of "unchanged" costs one of the hour's 60 requests.
const anonymousInterval = time.Hour

// historyPass reads the rest of a tracker, which the bot need not wait for: labels, milestones,
// releases, pull requests, events and reviews.
type historyPass struct {
	*mirrorPass
	now  time.Time
	note func(sentence string)
}

func (p historyPass) read(ctx context.Context) error {
	state := &p.Repo.State
	if !p.client.HasToken() && p.Changed == 0 && p.now.Sub(state.Looked) < anonymousInterval {
		return nil
	}
	state.Looked = time.Time{}
	// No part needs another, so one that fails leaves the others to go on. GraphQL is last, as it has a quota of its own.
	var faults []error
	for _, part := range []func(context.Context) error{p.readLabels, p.readMilestones, p.readReleases, p.readPulls, p.readEvents,
		p.sweep, p.readReviews, p.readUnreadEvents, p.readDuplicateTargets} {
		if err := p.optional(part(ctx)); isOutOfQuota(err) || ctx.Err() != nil {
			return cmp.Or(errors.Join(faults...), err)
		} else if err != nil {
			faults = append(faults, err)
		}
	}
	if len(faults) > 0 {
		return errors.Join(faults...)
	}
	state.Looked = p.now
	return p.checkpoint(ctx, false)
}

// optional turns a refusal into a note, since a token may be allowed to read issues and nothing else.
func (p historyPass) optional(err error) error {
	if github.IsForbidden(err) || github.IsMissing(err) {
		p.note("The mirror leaves this out: " + err.Error() + ".")
		return nil
	}
	return err
}

func (p historyPass) readLabels(ctx context.Context) error {
	return readWhole(ctx, p, p.client.Labels(p.name()), &p.Repo.State.Labels, issuedb.ReplaceRepoLabels)
}

func (p historyPass) readMilestones(ctx context.Context) error {
	return readWhole(ctx, p, p.client.Milestones(p.name()), &p.Repo.State.Milestones, issuedb.ReplaceMilestones)
}

// readReleases asks only about the newest page, unless a full comparison is due.
func (p historyPass) readReleases(ctx context.Context) error {
	marks := &p.Repo.State.Releases
	if len(*marks) > 1 {
		if *marks = (*marks)[:1]; p.sweepIsDue() {
			*marks = nil
		}
	}
	return tracker.Whole(ctx, p.client.Releases(p.name()), *marks, func(listed []ci.Release, read []ci.PageMark) error {
		if len(read)*github.PageSize >= github.ReleaseListCap {
			stored, err := issuedb.RepoReleases(ctx, p.st, p.Repo.ID)
			if err != nil {
				return err
			}
			listed = withOlderReleases(listed, stored)
		}
		if err := issuedb.ReplaceReleases(ctx, p.st, p.Repo.ID, listed); err != nil {
			return err
		}
		*marks = read
		return p.checkpoint(ctx, false)
	})
}

// withOlderReleases adds the stored releases that may only have moved past the end of a capped list.
// GitHub sorts that by the dates of the commits, so its whole last page says where the end is.
func withOlderReleases(listed, stored []ci.Release) []ci.Release {
	var end time.Time
	tags := map[string]bool{}
	for i, release := range listed {
		if tags[release.Tag] = true; len(listed)-i <= github.PageSize && release.Published.After(end) {
			end = release.Published
		}
	}
	return append(listed, slices.DeleteFunc(stored, func(r ci.Release) bool { return tags[r.Tag] || r.Published.After(end) })...)
}

func readWhole[T any](ctx context.Context, p historyPass, list github.List[T], marks *[]ci.PageMark, replace func(context.Context, *store.Store, int32, []T) error) error {
	return tracker.Whole(ctx, list, *marks, func(all []T, read []ci.PageMark) error {
		if err := replace(ctx, p.st, p.Repo.ID, all); err != nil {
			return err
		}
		*marks = read
		return p.checkpoint(ctx, false)
	})
}

func (p historyPass) readPulls(ctx context.Context) error {
	return tracker.Feed[ci.PullRequest]{
		List: p.client.Pulls(p.name()), Time: func(pull ci.PullRequest) time.Time { return pull.Updated },
		Gap: func(_, to time.Time) error {
			p.note("GitHub lists no pull requests that were last updated before " + to.Format(time.DateOnly) + ", so their merges are not mirrored.")
			return nil
		},
		Save: func(pulls []ci.PullRequest, mark ci.FeedMark) error {
			if err := issuedb.SavePulls(ctx, p.st, p.Repo.ID, pulls); err != nil {
				return err
			}
			p.Repo.State.Pulls = mark
			return p.checkpoint(ctx, mark.Next != "")
		},
	}.Read(ctx, p.Repo.State.Pulls)
}

// readEvents walks again where an issue was removed after a walk over several pages. Its events may
// have left the list during that walk, and pulled others back onto a page that was already read.
func (p historyPass) readEvents(ctx context.Context) error {
	state := &p.Repo.State
	removals, err := issuedb.Removals(ctx, p.st, p.Repo.ID)
	if err != nil {
		return err
	}
	if removals != state.Removals && !state.EventsPaged.IsZero() {
		state.Events = ci.FeedMark{Through: state.EventsPagedFrom}
	}
	state.Removals = removals
	return tracker.Feed[ci.Event]{
		List: p.client.Events(p.name()), Time: func(event ci.Event) time.Time { return event.Created }, Cap: p.client.EventListCap(),
		Gap: func(from, to time.Time) error { return issuedb.NoteUnreadEvents(ctx, p.st, p.Repo.ID, from, to) },
		Save: func(events []ci.Event, mark ci.FeedMark) error {
			if err := issuedb.SaveEvents(ctx, p.st, p.Repo.ID, events); err != nil {
				return err
			}
			if mark.Next != "" && state.EventsPaged.IsZero() {
				state.EventsPagedFrom = mark.Through
			}
			if mark.Next != "" || state.Events.Next != "" {
				state.EventsPaged = p.now
			}
			state.Events = mark
			return p.checkpoint(ctx, mark.Next != "")
		},
	}.Read(ctx, state.Events)
}

// What takes a request for each item is read for this many in a pass, so that the server's next round soon looks for what is new.
const maxItemsInAPass = 500

func (p historyPass) hasSpentHalf() bool {
	quota := p.client.Quota()
	return quota.IsDownTo(quota.Limit / 2)
}

// readUnreadEvents takes a request an issue, and so stops at half of the hourly quota.
func (p historyPass) readUnreadEvents(ctx context.Context) error {
	numbers, err := issuedb.UnreadEvents(ctx, p.st, p.Repo.ID, maxItemsInAPass)
	for _, number := range numbers {
		if err != nil || p.hasSpentHalf() {
			break
		}
		var events []ci.Event
		if events, err = p.client.IssueEvents(p.name(), number).All(ctx); err == nil || github.IsMissing(err) {
			err = issuedb.SaveIssueEvents(ctx, p.st, p.Repo.ID, number, events)
		}
	}
	return err
}

func (p historyPass) readDuplicateTargets(ctx context.Context) error {
	fault := p.askDuplicateTargets(ctx)
	return cmp.Or(issuedb.ReadDuplicateComments(ctx, p.st, p.Repo.ID), fault)
}

func (p historyPass) askDuplicateTargets(ctx context.Context) error {
	for p.client.HasToken() {
		numbers, err := issuedb.UnaskedDuplicates(ctx, p.st, p.Repo.ID, github.PageSize)
		if err != nil || len(numbers) == 0 {
			return err
		}
		targets, err := p.client.DuplicateTargets(ctx, p.Repo.GitHub, numbers)
		if err == nil {
			err = issuedb.SaveDuplicateTargets(ctx, p.st, p.Repo.ID, numbers, targets)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
