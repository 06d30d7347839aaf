package layout

import (
	"cmp"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
)

func TestLayoutLosesNoAttempt(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	order := func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Test, b.Test), cmp.Compare(a.Status, b.Status), cmp.Compare(a.Millis, b.Millis))
	}
	for range 500 {
		reports := make([]Report, 1+random.IntN(3))
		for i := range reports {
			for range random.IntN(15) {
				e := Entry{Test: 1 + random.Int32N(20), Status: ci.Status(1 + random.IntN(3)), Millis: random.Int32N(50) - 1}
				if e.Status == ci.Skipped {
					e = skipOf(e.Test)
				}
				reports[i].Entries = append(reports[i].Entries, e)
			}
		}
		l := Of(reports)
		for i, report := range reports {
			got, want := slices.SortedFunc(slices.Values(l.EntriesOf(int32(i+1))), order), slices.SortedFunc(slices.Values(report.Entries), order)
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("report %d came back as %v, want %v", i+1, got, want)
			}
		}
	}
}

func TestPlainResultsAreNotRows(t *testing.T) {
	l := Of([]Report{
		{Entries: []Entry{{Test: 1, Status: ci.Passed}, skipOf(2), skipOf(3)}},
		{Entries: []Entry{skipOf(1), {Test: 2, Status: ci.Passed}, skipOf(3)}},
	})
	if len(l.Rows) != 0 || !slices.Equal(l.Ran, []int32{1, 2}) || !slices.Equal(l.Skipped, []int32{3}) {
		t.Errorf("rows %v, ran %v, skipped %v", l.Rows, l.Ran, l.Skipped)
	}
}
