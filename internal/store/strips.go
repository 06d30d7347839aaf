package store

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Cell is a test's result in one run that executed it.
type Cell struct {
	RunID   int64
	Build   string
	Started time.Time
	// Flaked means that it failed and passed. Counted means that its failure counts against it.
	Failed, Flaked, Counted bool
	// Inferred means that its pass was not read, but taken from another run.
	Inferred bool
}

// Strips returns each test's results in a scope, oldest first.
func (s *Store) Strips(ctx context.Context, scope Scope, tests []JobTest) (map[TestRef][]Cell, error) {
	refs := make([]TestRef, len(tests))
	for i, test := range tests {
		refs[i] = test.TestRef
	}
	selection, err := s.selectionOf(ctx, scope, refs)
	if err != nil {
		return nil, err
	}
	var setIDs []int64
	for _, p := range selection.Parts {
		setIDs = append(setIDs, p.RanSets()...)
	}
	sets, err := s.testSets(ctx, setIDs)
	if err != nil {
		return nil, err
	}
	strips := make(map[TestRef][]Cell, len(tests))
	for _, test := range tests {
		p := selection.Part(test.HistoryID)
		if p == nil {
			continue
		}
		strip := make([]Cell, 0, min(test.Runs, len(p.SelectedRuns())))
		for run, failure := range p.Strip(test.TestID, test.Test, sets) {
			cell := Cell{RunID: run.ID, Build: ci.Run{Build: run.Build, Try: int(run.Try)}.Key(), Started: run.Started.UTC(), Inferred: run.Inferred && !test.JobLevel}
			if failure != nil {
				cell.Failed, cell.Flaked, cell.Counted = true, failure.Flaked, failure.Finding.Counts()
			}
			strip = append(strip, cell)
		}
		strips[test.TestRef] = strip
	}
	return strips, nil
}
