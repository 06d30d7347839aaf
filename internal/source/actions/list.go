package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/github"
)

const (
	// GitHub lets a run be re-run for 30 days, and a re-run shows only under the day of the first attempt.
	rerunWindow = 30 * day
	// A busy day that is no longer recent is listed again only this often. Its ETags seldom hold,
	// since each run describes its pull request as that is now.
	busyDayInterval = time.Hour
)

// listedSpan is the time in which every run has been listed.
type listedSpan struct {
	From    time.Time `json:"from"`
	Through time.Time `json:"through"`
}

// dayHint is the last listing of a day, with its pages by address. Listed is zero if that was cut short.
type dayHint struct {
	Listed time.Time           `json:"listed"`
	Pages  map[string]pageHint `json:"pages"`
}

type pageHint struct {
	ETag string `json:"etag"`
	Next string `json:"next"`
	// Split means that more runs match than GitHub lists.
	Split bool `json:"split"`
}

// hasListed reports whether an earlier pass listed everything.
func (s *Source) hasListed() bool { return !hint[listedSpan](s, listedKey).Through.IsZero() }

// listFailures enlists one page of the newest failed runs, so that reading can begin before a long listing.
func (s *Source) listFailures(ctx context.Context) error {
	page, err := s.client.Runs(ctx, s.client.RunsAddress(s.repo.Name, s.firstDay(), s.now.Add(day), "failure"), "")
	if err != nil {
		return unavailable(err)
	}
	return s.enlist(ctx, page.Runs)
}

// list enlists the runs that are new or were re-run. It goes day by day, so that the addresses
// stay the same from pass to pass and an unchanged page costs no quota. It stops with
// errReserve when the quota is down to reserve.
func (s *Source) list(ctx context.Context, reserve int) error {
	s.reserve = reserve
	first, oldest := s.firstDay(), s.now.Add(-rerunWindow).Truncate(day)
	// GitHub's day may be ahead of ours.
	for start := s.now.Add(time.Hour).Truncate(day); !start.Before(first) && !start.Before(oldest); start = start.Add(-day) {
		if err := s.listDay(ctx, start); err != nil {
			return unavailable(err)
		}
	}
	// Earlier runs no longer change, so they are listed once.
	from, span := first, hint[listedSpan](s, listedKey)
	if !span.Through.IsZero() && !span.From.After(first) {
		from = span.Through.Add(-recentTime)
	}
	if from.Before(oldest) {
		if err := s.listRange(ctx, from, oldest.Add(-time.Second), nil, map[string]pageHint{}); err != nil {
			return unavailable(err)
		}
	}
	for _, key := range slices.Collect(maps.Keys(s.hints)) {
		if strings.HasPrefix(key, dayKey) && key < dayKey+oldest.Format(time.DateOnly) {
			if err := s.memory.SetHint(ctx, key, nil); err != nil {
				return err
			}
		}
	}
	return s.setHint(ctx, listedKey, listedSpan{first, s.now})
}

// firstDay is not before GitHub Actions existed, which also keeps "all" within the dates that GitHub takes.
func (s *Source) firstDay() time.Time {
	if launch := time.Date(2018, time.October, 1, 0, 0, 0, 0, time.UTC); s.options.Since.Before(launch) {
		return launch
	}
	return s.options.Since.UTC().Truncate(day)
}

func (s *Source) listDay(ctx context.Context, start time.Time) error {
	key := dayKey + start.Format(time.DateOnly)
	last := hint[dayHint](s, key)
	if len(last.Pages) > 1 && last.Listed.Sub(start) > recentTime && s.now.Sub(last.Listed) < busyDayInterval {
		return nil
	}
	pages := map[string]pageHint{}
	if err := s.listRange(ctx, start, start.Add(day-time.Second), last.Pages, pages); err != nil {
		// With the ETags so far, the next pass gets here for free.
		for address, page := range last.Pages {
			pages[address] = cmp.Or(pages[address], page)
		}
		return cmp.Or(err, s.setHint(ctx, key, dayHint{Pages: pages}))
	}
	return s.setHint(ctx, key, dayHint{s.now, pages})
}

// listRange halves a range until GitHub lists all of it. It notes its pages in seen.
func (s *Source) listRange(ctx context.Context, from, to time.Time, known, seen map[string]pageHint) error {
	for address := s.client.RunsAddress(s.repo.Name, from, to, ""); address != ""; address = seen[address].Next {
		if _, again := seen[address]; again {
			return nil
		}
		if s.client.Quota().IsDownTo(s.reserve) {
			return errReserve
		}
		page, err := s.client.Runs(ctx, address, known[address].ETag)
		if err != nil {
			return err
		}
		seen[address] = known[address]
		if !page.Unchanged {
			if err := s.enlist(ctx, page.Runs); err != nil {
				return err
			}
			// Halving would never end with a server that ignores the range.
			heeded := !slices.ContainsFunc(page.Runs, func(r github.WorkflowRun) bool { return r.Created.Before(from) || r.Created.After(to) })
			seen[address] = pageHint{ETag: page.ETag, Next: page.Next, Split: page.Total >= github.RunListCap && heeded && to.After(from)}
		}
		if seen[address].Split {
			middle := from.Add(to.Sub(from) / 2).Truncate(time.Second)
			if err := s.listRange(ctx, middle.Add(time.Second), to, known, seen); err != nil {
				return err
			}
			return s.listRange(ctx, from, middle, known, seen)
		}
	}
	return nil
}

func (s *Source) enlist(ctx context.Context, runs []github.WorkflowRun) error {
	var entries []sourcestate.WorkflowRun
	for _, run := range runs {
		attempts := max(run.Attempt, 1)
		if run.Status != "completed" {
			attempts--
		}
		if run.Started.IsZero() {
			run.Started = run.Created
		}
		// A run that was skipped, or waits for approval, has no job that ran.
		if idle := attempts == 1 && (run.Conclusion == "skipped" || run.Conclusion == "action_required"); attempts > 0 && !idle {
			run.Pulls = slices.DeleteFunc(run.Pulls, func(pull github.Pull) bool { return pull.Base.Repo.ID != s.repo.ID })
			description, err := json.Marshal(run)
			if err != nil {
				return err
			}
			entries = append(entries, sourcestate.WorkflowRun{ID: run.ID, Started: run.Started, Description: description, Attempts: attempts})
		}
	}
	if len(entries) == 0 {
		return nil
	}
	if err := s.loadWorkflows(ctx); err != nil {
		return err
	}
	return s.memory.Enlist(ctx, entries)
}

// unavailable tells a refusal that will last from a fault.
func unavailable(err error) error {
	switch {
	case github.IsForbidden(err):
		return fmt.Errorf(`%w: GitHub refuses it, so give GITHUB_TOKEN the permission "Actions: read" (%w)`, errUnavailable, err)
	case github.IsMissing(err):
		return fmt.Errorf("%w: it is switched off for this repository, or hidden from GITHUB_TOKEN", errUnavailable)
	}
	return err
}
