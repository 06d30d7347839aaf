package web

import (
	"slices"
	"testing"

	"github.com/flakeline/flakeline/internal/triage/suggest"
)

func TestManyLabelsOfOneGroupHideNoOtherGroup(t *testing.T) {
	labels := append(slices.Repeat([]suggest.Accuracy{{Group: suggest.SIG}}, 300), suggest.Accuracy{Group: suggest.Area})
	if got := mostUsed(labels); len(got.Rows) != 16 || got.Rows[15].Group != suggest.Area || got.More != 285 {
		t.Errorf("got %+v", got)
	}
}
