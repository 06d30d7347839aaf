package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/source"
)

// Builds names the executions of an entry that the filters allow and that no pass has stored.
func (s *Source) Builds(ctx context.Context, entry Entry) (builds []source.Build, err error) {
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

// ReadOnly is a memory in which listing and planning leave no trace.
func ReadOnly(memory Memory) Memory {
	return &readOnly{Memory: memory, listed: map[int64]sourcestate.WorkflowRun{}}
}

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
