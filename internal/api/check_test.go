package api

import (
	"fmt"
	"testing"

	"github.com/flakeline/flakeline/internal/api/wire"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

func TestACheckTellsTheChangeFromItsBase(t *testing.T) {
	mainlines := mainline.Set{Lines: []mainline.Line{{Branch: "main"}, {Branch: "release-1.4"}}}
	for _, test := range []struct {
		asked wire.CheckRequest
		want  string
	}{
		{wire.CheckRequest{HeadBranch: "fix"}, "fix into "},
		{wire.CheckRequest{HeadBranch: "release-1.4"}, " into release-1.4"},
		{wire.CheckRequest{Branch: "fix"}, "fix into "},
		{wire.CheckRequest{Branch: "fix", HeadBranch: "fix"}, "fix into "},
		{wire.CheckRequest{Branch: "origin/main", HeadBranch: "refs/heads/fix"}, "fix into main"},
		{wire.CheckRequest{Branch: "refs/heads/stack", Pulls: []int32{7}}, " into stack"},
		{wire.CheckRequest{Branch: "gh-readonly-queue/main/pr-7-abc"}, " into main"},
	} {
		if got, _, _ := mainlines.AsChange(checkedRun(test.asked).Run, ""); fmt.Sprint(got.HeadBranch, " into ", got.Branch) != test.want {
			t.Errorf("%+v: got %q into %q, want %s", test.asked, got.HeadBranch, got.Branch, test.want)
		}
	}
}
