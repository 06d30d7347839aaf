package search_test

import (
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/triage/search"
)

func TestASlipGetsAHint(t *testing.T) {
	for typed, want := range map[string]search.Hint{
		"label: bug":                       {Problem: "needs a value", Better: "label:bug"},
		`slow -Label : "good first" crash`: {Problem: "needs a value", Better: `slow -label:"good first" crash`},
		"crash label:":                     {Problem: "needs a value", Better: ""},
		"created: yesterday":               {Problem: "needs a value", Better: ""},
		"label=bug":                        {Problem: "after a colon", Better: "label:bug"},
		"is:open lable:bug":                {Problem: "lable: is no filter", Better: "is:open label:bug"},
		"labels: bug":                      {Problem: "labels: is no filter", Better: "label:bug"},
		"status:open crash":                {Problem: "status: is no filter", Better: "is:open crash"},
		"colour:red":                       {Problem: "the filters are label,", Better: ""},
		"is:open sort:updated-desc":        {Problem: "sort: is no filter", Better: "is:open"},
		"crash OR hang":                    {Problem: "OR was searched as a word", Better: ""},
		"crash AND hang":                   {Problem: "AND was searched as a word", Better: "crash hang"},

		"label:bug is:open": {}, `label:"good first issue"`: {}, "gui: crash": {}, "std::vector": {}, "https://example.com": {}, `"label: bug"`: {}, "status: 500": {}, "size=3": {},
	} {
		q, err := search.Parse(typed)
		if got := q.Hint; err != nil || got.Better != want.Better || !strings.Contains(got.Problem, want.Problem) || (got.Problem == "") != (want.Problem == "") {
			t.Errorf("%s gets %#v and %v, want %#v", typed, got, err, want)
		}
	}
}
