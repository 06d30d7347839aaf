package cienv

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// A workflow names its inputs as it likes, so these look for a word in the name, which is first put in snake case.
var (
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
	pullInput = regexp.MustCompile(`(?:^|_)(?:pr|pull|pull_?request)_?(?:number|num|no|id|url)?$`)
	codeInput = regexp.MustCompile(`(?:^|_)(?:git)?(?:ref|branch|sha|commit|commitish|committish|rev|revision|checkout)(?:name|id|hash|sha)?(?:_|$)|^(?:git_)?tag(?:_name)?$`)
	// A whole commit id or ref shows what it is under any name.
	codeValue = regexp.MustCompile(`^(?:[0-9a-f]{40}$|refs/)`)
	commitID  = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
)

// ofInputs is for a workflow that is started by hand on one branch, and told to check out something else.
func (b *Build) ofInputs(inputs map[string]any) {
	var other bool
	var branch string
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		value := strings.TrimSpace(fmt.Sprint(inputs[name]))
		if inputs[name] == nil || value == "" || value == "true" || value == "false" || strings.Contains(value, " ") {
			continue
		}
		name = strings.ToLower(strings.ReplaceAll(wordStart.ReplaceAllString(name, "${1}_$2"), "-", "_"))
		if number := value[strings.LastIndexAny(value, "/#")+1:]; pullInput.MatchString(name) && count(number) > 0 {
			b.ofPull(number, "", "", "")
			return
		}
		switch ref := strings.TrimPrefix(value, "refs/heads/"); {
		case !codeInput.MatchString(name) && !codeValue.MatchString(value), ref == b.Branch, ref == "HEAD":
		case commitID.MatchString(ref):
			// A commit cannot identify the change, since the change's next push has another commit.
			other = other || !strings.HasPrefix(b.Commit, ref)
		default:
			other, branch = true, cmp.Or(branch, ref)
		}
	}
	if other {
		b.Run = ci.Run{Kind: ci.Presubmit, HeadBranch: branch}
	}
}
