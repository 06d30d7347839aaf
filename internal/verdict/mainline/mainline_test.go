package mainline_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// groupsOf reads runs such as "main", "pull:main", "nightly:next", "v1.4@abc", "wip>develop" (with the CI's
// default branch) and "acme/shop main". Each has a commit of its own unless it names one.
func groupsOf(runs ...string) (groups []mainline.Group) {
	for i, written := range runs {
		run := ci.Run{Kind: ci.Postsubmit, Commit: fmt.Sprint(i), Started: time.Unix(int64(i), 0)}
		if repo, rest, found := strings.Cut(written, " "); found {
			run.Repo, written = repo, rest
		}
		if kind, rest, found := strings.Cut(written, ":"); found {
			run.Kind, written = map[string]ci.Kind{"pull": ci.Presubmit, "nightly": ci.Periodic}[kind], rest
		}
		written, run.DefaultBranch, _ = strings.Cut(written, ">")
		if rest, commit, found := strings.Cut(written, "@"); found {
			run.Commit, written = commit, rest
		}
		run.Branch = written
		groups = append(groups, mainline.GroupOf(run, false))
	}
	return groups
}

func TestReleaseBranches(t *testing.T) {
	for want, names := range map[bool]string{
		true: `release-1.4 release/2.1 release/2.1.3 releases/v3 release/api-1.4 release-branch.go1.22 v1.4.x 1.x 3.12 v1.4 7-1-stable 16-0-stable-ee
			REL_16_STABLE REL1_39 branch-3.4 stable/2024.1 stable-2.16 support/1.x 2.4-maintenance ozone-0.4 ozone-2.x
			release/3.0-preview release/2.2-rc release/sdk9.1 releng/13.2 kernel-5.15.y v18.x-staging LibTLS_3_0_2-stable release-12 stable/14 maint/v2`,
		false: `bump-lodash-4.17.21 dependabot/npm/foo-1.2 renovate/foo-2.x JIRA-1234 fix-1.2-crash fix-1.2 feature/oauth-2.0 python-3.12 node-20.x
			backport-123-to-release-1.4 alice/release-1.4-notes release-1.4-notes release-notes branch-1 123-release 1234 v2 v1.2.3 v1.2.0-rc1
			refs/tags/v1.4 refs/tags/release-1.4 SUPPORT-77 REL-9 RELEASE-310 rel-482 maint/5120 support-3.9 support/ruby-3.2 maint/bump-yaml-6.0
			release/OPS-12 release/881-fix-login fix-2.1-stable backport-to-2.1-stable utf8 s3-stable-urls`,
	} {
		for name := range strings.FieldsSeq(names) {
			for _, repo := range []string{"", "apache/ozone "} {
				if got := mainline.Choose(mainline.Facts{Groups: groupsOf(repo+name, repo+name)}).Has(name); got != want {
					t.Errorf("%s%s: got %t", repo, name, got)
				}
			}
		}
	}
}

func TestChoose(t *testing.T) {
	for _, test := range []struct {
		name, runs, want string
		facts            mainline.Facts
	}{
		{name: "usual names", runs: "wip,wip,develop,master", want: "master [{master usual_name} {develop usual_name}]"},
		{name: "known only as a base", runs: "wip,pull:main", want: "main [{main usual_name}]"},
		{name: "the CI outranks a usual name", runs: "master,wip>next", want: "next [{next default_in_ci}]"},
		{name: "a renamed default", runs: "master>master,main>main", want: "main [{main default_in_ci} {master default_in_ci}]"},
		{name: "the mirror", runs: "acme/shop next,acme/shop master", want: "next [{next default_on_github}]",
			facts: mainline.Facts{OnGitHub: map[string]string{"acme/shop": "next"}}},
		{name: "the mirror, for runs that name no repository", runs: "next,master", want: "next [{next default_on_github}]",
			facts: mainline.Facts{OnGitHub: map[string]string{"acme/shop": "next"}}},
		{name: "a mirror of issues alone", runs: "master", want: "master [{master usual_name}]",
			facts: mainline.Facts{OnGitHub: map[string]string{"acme/issues": "main"}}},
		{name: "each repository has its own", runs: "acme/api next>next,acme/web master", want: "next [{next default_in_ci} {master usual_name}]"},
		{name: "periodic", runs: "wip,nightly:next,release-1.4,nightly:refs/tags/v1", want: "next [{next periodic} {release-1.4 release}]"},
		{name: "configured", runs: "main,env/prod,wip", want: "main [{main usual_name} {env/prod configured}]", facts: mainline.Facts{Patterns: []string{"env/*"}}},
		{name: "a name that never moves may be a tag", runs: "main,v1.4@a,v1.4@a,v1.5@b,pull:v1.5", want: "main [{main usual_name} {v1.5 release}]"},
		{name: "a guess", runs: "wip,wip,next,pull:next,pull:next,refs/tags/a,refs/tags/a,refs/tags/a,refs/tags/a", want: "next [{next busiest}]"},
		{name: "most runs name no branch", runs: ",,wip", want: " []"},
	} {
		test.facts.Groups = groupsOf(strings.Split(test.runs, ",")...)
		set := mainline.Choose(test.facts)
		if got := fmt.Sprint(set.Default(""), " ", set.Shown()); got != test.want || set.Branchless() || set.Guessed() && set.Has(set.Guess) {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
	if !mainline.Choose(mainline.Facts{Groups: groupsOf("nightly:", "pull:", "pull:main")}).Branchless() {
		t.Error("a pull request's base is taken for a run of a branch")
	}
}

// A writer chooses again only where Outdated or Contested asks it to.
func TestTheChoiceFollowsRunsInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	for range 1500 {
		runs := make([]string, 1+random.IntN(8))
		for i := range runs {
			runs[i] = pick("", "", "acme/shop ") + pick("", "", "", "pull:", "pull:", "nightly:") +
				pick("", "main", "develop", "next", "next", "wip", "wip", "v1.4@a", "v1.4", "1.x", "env/a") + pick("", "", "", "", "", "", "", ">next", ">main")
		}
		facts := mainline.Facts{Groups: groupsOf(runs...), Patterns: []string{"env/*"}, OnGitHub: map[string]string{pick("acme/shop", "a/b", "a/b"): pick("next", "")}}
		want, groups := mainline.Choose(facts), facts.Groups
		random.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
		var got mainline.Set
		for i, g := range groups {
			if facts.Groups = groups[:i+1]; got.Outdated(g) || got.Contested(g) {
				got = mainline.Choose(facts)
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%q\ngot  %+v\nwant %+v", runs, got, want)
		}
	}
}

func TestSort(t *testing.T) {
	set := mainline.Choose(mainline.Facts{Groups: groupsOf("main", "release-1.4")})
	push := func(branch string) mainline.Origin { return mainline.Origin{Branch: branch, Kind: ci.Postsubmit} }
	pull := func(base string) mainline.Origin { return mainline.Origin{Branch: base, Kind: ci.Presubmit} }
	died := func(kind ci.Kind) mainline.Origin { return mainline.Origin{Kind: kind, Empty: true} }
	for want, origins := range map[string][]mainline.Origin{
		"[{main false} {main true} {main true} {wip true}]": {push("main"), push("wip"), pull(""), pull("wip")},
		"[{main false} {release-1.4 false} {main false}]":   {died(ci.Postsubmit), push("release-1.4"), push("main")},
		"[{release-1.4 false} {release-1.4 false}]":         {push(""), push("release-1.4")},
		"[{release-1.4 true} {release-1.4 true}]":           {died(ci.Presubmit), pull("release-1.4")},
		"[{main true} {main true}]":                         {died(ci.Postsubmit), push("wip")},
		"[{ false} { false} {main true}]":                   {died(ci.Postsubmit), push(""), push("wip")},
		"[{ false} {main true}]":                            {died(ci.Periodic), push("wip")},
	} {
		if got := fmt.Sprint(set.Sort(origins, nil)); got != want {
			t.Errorf("%v: got %s, want %s", origins, got, want)
		}
	}
}
