package api

import (
	"slices"
	"testing"

	"github.com/flakeline/flakeline/internal/util/lists"
)

func TestTheCursorOfAWholeListHoldsWhileItemsComeAndGo(t *testing.T) {
	listOf := func(ids ...int64) List[Unreported] {
		return List[Unreported]{Items: lists.Map(ids, func(id int64) Unreported { return Unreported{ID: id, Failures: len(ids)} })}
	}
	first := listOf(9, 4, 7, 5, 8).window(cursor{}, 2).(List[Unreported])
	after, _ := Paged{Cursor: *first.Next}.cursor()
	for _, now := range [][]int64{{9, 4, 7, 5, 8}, {4, 7, 5, 8}, {7, 5, 8}, {1, 9, 4, 7, 5}} {
		got := lists.Map(listOf(now...).window(after, 2).(List[Unreported]).Items, func(u Unreported) int64 { return u.ID })
		if !slices.Equal(got, []int64{7, 5}) {
			t.Errorf("in %v the second page is %v", now, got)
		}
	}
}
