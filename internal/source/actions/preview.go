package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/text/words"
)

// A dry run spends a request on each of this many workflow runs, to name their jobs.
const maxPreviewedRuns = 100

func (s *Source) Preview(ctx context.Context) (preview source.Preview, err error) {
	s.memory = &readOnly{Memory: s.memory, listed: map[int64]sourcestate.WorkflowRun{}}
	var left plan
	if err = errNoToken; s.client.HasToken() {
		err = s.list(ctx, -1) // With no reserve, so that GitHub itself tells of a spent quota.
	}
	if err == nil {
		left, err = s.plan(ctx)
	}
	if errors.Is(err, errUnavailable) {
		s.env.Note(err.Error() + ".")
	} else if err != nil {
		return preview, err
	}
	named := first(left.unread(), maxPreviewedRuns)
	for _, entry := range named {
		builds, err := s.newBuilds(ctx, entry)
		if err != nil {
			return preview, fmt.Errorf("%s%s: %w", prefix, s.repo.Name, err)
		}
		preview.Builds = append(preview.Builds, builds...)
	}
	preview.Summary = words.Count(len(preview.Builds), "job") + " in " + words.Count(len(named), "workflow run")
	if rest := len(left.unread()) - len(named); rest > 0 {
		preview.Summary += ", and then the jobs of " + words.Number(rest) + " more"
	}
	return preview, nil
}

// newBuilds names the executions of an entry that the filters allow and that no pass has stored.
func (s *Source) newBuilds(ctx context.Context, entry entry) (builds []source.Build, err error) {
	all, _, err := s.executions(ctx, entry)
	if err != nil {
		return nil, err
	}
	wanted, err := s.wanted(ctx, entry.Run, all)
	for _, w := range wanted {
		if w.earlier.Fingerprint == "" {
			key := ci.Run{Build: strconv.FormatInt(entry.Run.ID, 10), Try: w.try}.Key()
			builds = append(builds, source.Build{Job: w.job.Job, ID: key, Location: w.URL})
		}
	}
	return builds, err
}

// readOnly is a memory in which listing and planning leave no trace.
type readOnly struct {
	Memory
	listed map[int64]sourcestate.WorkflowRun
}

func (m *readOnly) Enlist(_ context.Context, entries []sourcestate.WorkflowRun) error {
	for _, entry := range entries {
		m.listed[entry.ID] = entry
	}
	return nil
}

func (m *readOnly) Entries(ctx context.Context, since, _ time.Time, filters string) ([]sourcestate.WorkflowRun, error) {
	entries, err := m.Memory.Entries(ctx, since, since, filters)
	stored := map[int64]bool{}
	for i, entry := range entries {
		if listed, again := m.listed[entry.ID]; again {
			listed.Progress = entry.Progress
			entries[i] = listed
		}
		stored[entry.ID] = true
	}
	for id, entry := range m.listed {
		if !stored[id] && !entry.Started.Before(since) {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b sourcestate.WorkflowRun) int {
		return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(b.ID, a.ID))
	})
	return entries, err
}

func (*readOnly) SetHint(context.Context, string, json.RawMessage) error { return nil }
