package config

import (
	"fmt"
	"slices"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Access gives roles to people who sign in.
type Access struct {
	Admins   []auth.Member `yaml:"admins"`
	Triagers []auth.Member `yaml:"triagers"`
	Readers  []auth.Member `yaml:"readers"`
	// Repo is the GitHub repository whose permissions give roles too, or noRepo.
	Repo string `yaml:"repo"`
}

const noRepo = "none"

func (a Access) check() error {
	if a.Repo != "" && a.Repo != noRepo && !ci.IsRepoName(a.Repo) {
		return fmt.Errorf("access: repo %q is neither OWNER/REPO nor %s", a.Repo, noRepo)
	}
	for _, member := range slices.Concat(a.Admins, a.Triagers, a.Readers) {
		if err := member.Check(); err != nil {
			return fmt.Errorf("access: %w", err)
		}
	}
	return nil
}

// Roles says who has a role in the project.
func (p Project) Roles() auth.Access {
	a := p.Access
	return auth.Access{Project: p.Name, Repo: p.roleRepo(), Members: map[auth.Scope][]auth.Member{auth.Admin: a.Admins, auth.Triage: a.Triagers, auth.Read: a.Readers}}
}

// roleRepo does not choose among several sources, since the others' admins need not be this project's.
func (p Project) roleRepo() string {
	var repos []string
	for _, source := range p.Sources {
		if repo, isRepo := source.Repo(); isRepo {
			repos = lists.AppendNew(repos, repo)
		}
	}
	switch {
	case p.Access.Repo == noRepo:
		return ""
	case p.Access.Repo != "":
		return p.Access.Repo
	case p.Bot.Repo == "" && len(repos) == 1:
		return repos[0]
	}
	return p.Bot.Repo
}
