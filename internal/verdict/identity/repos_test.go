package identity_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/verdict/identity"
)

func TestRepositoriesShareAJobOnlyOnPurpose(t *testing.T) {
	versions := identity.JobRule{Match: `e2e \(v\d\)`, Name: "e2e"}
	for name, test := range map[string]struct {
		rule identity.JobRule
		// uses are REPO=JOB in their order, and want the job that each ends in.
		uses, want string
	}{
		"one repository":              {versions, "o/a=unit,o/a=e2e (v1),o/a=e2e (v2)", "unit,e2e,e2e"},
		"each name has its own first": {versions, "o/a=unit,o/b=unit,o/b=lint,o/a=lint", "unit,o/b: unit,lint,o/a: lint"},
		"a rule serves both":          {versions, "o/a=e2e (v1),o/b=e2e (v1),o/b=e2e (v2),o/a=e2e (v2)", "e2e,o/b: e2e,o/b: e2e,e2e"},
		"a wide rule":                 {identity.JobRule{Match: `.*unit.*`, Name: "unit"}, "o/a=go-unit,o/b=go-unit", "unit,o/b: unit"},
		"a rule joins other names":    {identity.JobRule{Match: `unit-.`, Name: "unit"}, "o/a=unit-a,o/b=unit-b,o/a=lint,o/b=lint", "unit,unit,lint,o/b: lint"},
		"a rule names a repository":   {identity.JobRule{Match: `o/b: (.*)`, Name: "$1"}, "o/a=unit,o/b=unit,o/c=unit", "unit,unit,o/c: unit"},
	} {
		var claims []identity.Claim
		for use := range strings.SplitSeq(test.uses, ",") {
			repo, job, _ := strings.Cut(use, "=")
			key, _ := identity.KeyFor(slices.DeleteFunc(slices.Clone(claims), func(c identity.Claim) bool { return c.Name != job }), repo, job)
			claims = append(claims, identity.Claim{Repo: repo, Name: job, Key: key})
		}
		rules, err := identity.CompileJobs([]identity.JobRule{test.rule})
		if err != nil {
			t.Fatal(err)
		}
		var jobs []string
		for _, claim := range claims {
			job, _ := rules.Among(claims).Apply(claim.Key, "")
			jobs = append(jobs, job)
		}
		if got := strings.Join(jobs, ","); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestAFormerNameThatIsUsedAgainGetsANewKey(t *testing.T) {
	claims := []identity.Claim{{Repo: "o/a", Name: "unit", Key: "unit"}, {Repo: "o/new", Name: "unit", Key: "o/old: unit"}}
	if key, isNew := identity.KeyFor(claims, "o/old", "unit"); key != "o/old: unit (2)" || !isNew {
		t.Errorf("got %q, %v", key, isNew)
	}
}

func TestRenamesAreFollowedUntilTheNameIsTaken(t *testing.T) {
	renames := identity.RepoRenames{}.With("o/A", "o/b").With("o/b", "o/C")
	if a, b := renames.Present("O/a"), renames.Present("o/b"); a != "o/C" || b != "o/C" {
		t.Errorf("got %s and %s", a, b)
	}
	if got := renames.With("o/a", "o/a").Present("o/a"); got != "o/a" {
		t.Errorf("a new repository with a former name is %s", got)
	}
	for want, written := range map[string]map[string]string{
		"OWNER/REPO":                  {"old": "o/new"},
		"twice":                       {"o/a": "o/b", "O/A": "o/c"},
		"both a former and a present": {"o/a": "o/b", "o/b": "o/c"},
	} {
		if _, err := identity.CompileRepoRenames(written); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v", written, err)
		}
	}
}
