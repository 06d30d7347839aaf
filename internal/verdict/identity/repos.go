package identity

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// Claim is a repository's use of a job's name.
type Claim struct {
	// Repo is a ci.Run.Namespace, and Name the job as its CI calls it.
	Repo, Name string
	// Key is the job under which its runs are stored. It never changes.
	Key string
}

// Qualified is the name of a repository's job where another repository has the plain one.
func Qualified(repo, job string) string { return repo + ": " + job }

// KeyFor gives the key of a repository's job, given the claims on its name in their order. It is new if none is that repository's.
func KeyFor(claims []Claim, repo, name string) (key string, isNew bool) {
	if at := slices.IndexFunc(claims, func(c Claim) bool { return c.Repo == repo }); at >= 0 {
		return claims[at].Key, false
	}
	if len(claims) == 0 {
		return name, true
	}
	// A repository that was renamed has left its key behind, and another may have its name now.
	key = Qualified(repo, name)
	for n := 2; slices.ContainsFunc(claims, func(c Claim) bool { return c.Key == key }); n++ {
		key = fmt.Sprintf("%s (%d)", Qualified(repo, name), n)
	}
	return key, true
}

// Upstream is repo, or else the only one of the known repositories that differs from it in its owner alone, as a fork does.
func Upstream(repo string, known []string) string {
	name := path.Base(repo)
	alike := slices.DeleteFunc(slices.Clone(known), func(other string) bool { return !strings.HasSuffix(other, "/"+name) })
	if len(alike) == 1 {
		return alike[0]
	}
	return repo
}

// Among makes the rules apply to the keys of a project's claims, which come in their order.
//
// Two repositories that have a job of one name are kept apart in the job that the rules make of it, whatever other
// names those add. Where their names all differ, only a rule can have brought them together, and it is followed.
func (j Jobs) Among(claims []Claim) Jobs {
	type repoJob struct{ repo, job string }
	var order []repoJob
	names, jobs := map[repoJob][]string{}, make([]string, len(claims))
	for i, c := range claims {
		jobs[i], _ = j.apply(c.Name, "", nil)
		member := repoJob{c.Repo, jobs[i]}
		if names[member] == nil {
			order = append(order, member)
		}
		names[member] = append(names[member], c.Name)
	}
	apart, taken := map[repoJob]bool{}, map[string]bool{}
	for _, member := range order {
		if apart[member] = slices.ContainsFunc(names[member], func(name string) bool { return taken[name] }); !apart[member] {
			for _, name := range names[member] {
				taken[name] = true
			}
		}
	}
	j.claims = make(map[string]claimed, len(claims))
	for i, c := range claims {
		j.claims[c.Key] = claimed{c, apart[repoJob{c.Repo, jobs[i]}]}
	}
	return j
}

type claimed struct {
	Claim
	// apart means that its job is named with its repository.
	apart bool
}

// RepoRenames give the present name of a repository by a former one, which is in lower case.
type RepoRenames map[string]string

// CompileRepoRenames takes the names as a person wrote them.
func CompileRepoRenames(written map[string]string) (RepoRenames, error) {
	renames := RepoRenames{}
	for _, old := range slices.Sorted(maps.Keys(written)) {
		switch present := written[old]; {
		case !ci.IsRepoPath(old) || !ci.IsRepoPath(present):
			return nil, fmt.Errorf("renamed_repos: %q: %q: write both as OWNER/REPO", old, present)
		case renames[strings.ToLower(old)] != "":
			return nil, fmt.Errorf("renamed_repos: %s is listed twice", old)
		}
		renames[strings.ToLower(old)] = written[old]
	}
	for _, old := range slices.Sorted(maps.Keys(renames)) {
		if present := renames[old]; renames[strings.ToLower(present)] != "" {
			return nil, fmt.Errorf("renamed_repos: %s is both a former and a present name; give each former name the latest one", present)
		}
	}
	return renames, nil
}

// Present is the name that a repository has now.
func (r RepoRenames) Present(repo string) string { return cmp.Or(r[strings.ToLower(repo)], repo) }

// With adds that a repository has taken a name, which so is no former one any more. old may equal present.
func (r RepoRenames) With(old, present string) RepoRenames {
	next := RepoRenames{strings.ToLower(old): present}
	for former, then := range r {
		if strings.EqualFold(then, old) {
			then = present
		}
		next[former] = then
	}
	delete(next, strings.ToLower(present))
	return next
}

// JoinRenamed takes a family's members in one repository under its old name and its present one. For each test that has run
// only under the present name, it gives the one that it was before, if any.
func JoinRenamed(family []Member, old string) map[int32]int32 {
	wasOld, latest := map[int32]bool{}, map[int32]Member{}
	for _, m := range family {
		if wasOld[m.TestID] = wasOld[m.TestID] || m.Repo == old; m.ID > latest[m.TestID].ID {
			latest[m.TestID] = m
		}
	}
	maps.DeleteFunc(latest, func(test int32, _ Member) bool { return wasOld[test] })
	tests, names := slices.Sorted(maps.Keys(latest)), []Name{}
	for _, test := range tests {
		name := latest[test].Name
		name.Repo = old
		names = append(names, name)
	}
	earlier := slices.DeleteFunc(slices.Clone(family), func(m Member) bool { return !wasOld[m.TestID] })
	targets, claims := Match(earlier, names, map[int32]bool{}), map[int32]int{}
	for _, target := range targets {
		claims[target]++
	}
	into := map[int32]int32{}
	for i, target := range targets {
		if target != 0 && claims[target] == 1 {
			into[tests[i]] = target
		}
	}
	return into
}
