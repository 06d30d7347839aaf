package web

import (
	"fmt"

	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/text/words"
)

// strip is a test's or a job's latest results, a mark for each run. Height tells them apart as well as colour.
type strip struct {
	Marks []mark
	Width int
	Label string
}

type mark struct {
	RunID int64
	// FailedTest is 0 for a pass, and in a job's strip.
	FailedTest   int32
	X, Y, Height int
	Class, Label string
}

const markPitch, stripHeight = 6, 20

// newStrip shows the last room cells, flush right.
func newStrip(cells []historydb.Cell, testID int32, room int) strip {
	cells = cells[max(0, len(cells)-room):]
	s := strip{Width: room * markPitch}
	failed, counted := 0, 0
	for i, cell := range cells {
		class, height, outcome := "passed", 5, "passed"
		switch {
		case cell.Failed && !cell.Counted:
			class, height, outcome = "excused", stripHeight-1, "failed, but not counted against the test"
		case cell.Inferred:
			class, height, outcome = "passed inferred", 2, "not read; its pass is inferred"
		case cell.Flaked:
			class, height, outcome = "flaked", 12, "failed, and also passed"
		case cell.Failed:
			class, height, outcome = "failed", stripHeight, "failed"
		}
		s.Marks = append(s.Marks, mark{RunID: cell.RunID, X: (room - len(cells) + i) * markPitch, Y: stripHeight - height, Height: height,
			Class: class, Label: fmt.Sprintf("%s: %s", cell.Started.UTC().Format("2 Jan 15:04"), outcome)})
		if cell.Failed {
			s.Marks[i].FailedTest = testID
		}
		if cell.Counted || !cell.Failed {
			counted++
		}
		if cell.Counted && cell.Failed {
			failed++
		}
	}
	s.Label = fmt.Sprintf("Failed in %d of the last %s", failed, words.Count(counted, "run"))
	return s
}
