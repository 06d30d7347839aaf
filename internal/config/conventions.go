package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/identity"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
	"github.com/flakeline/flakeline/internal/verdict/owners"
	"github.com/flakeline/flakeline/internal/verdict/quarantine"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

// Signal describes the release signal.
type Signal struct {
	// ProwJobs are files and folders of Prow job YAML.
	ProwJobs []string `yaml:"prow_jobs"`
	Limits   Limits   `yaml:"limits"`
	Sets     []Set    `yaml:"sets"`
}

// Set is a named choice of jobs.
type Set struct {
	Name                string   `yaml:"name"`
	Blocking            []string `yaml:"blocking"`
	Informing           []string `yaml:"informing"`
	BlockingDashboards  []string `yaml:"blocking_dashboards"`
	InformingDashboards []string `yaml:"informing_dashboards"`
	Branch              string   `yaml:"branch"`
	Limits              Limits   `yaml:"limits"`
}

// Limits are what a job of a set is held to.
type Limits struct {
	MinPassPercent *int     `yaml:"min_pass_percent"`
	MaxDuration    Duration `yaml:"max_duration"`
	MaxInterval    Duration `yaml:"max_interval"`
	StaleAfter     Duration `yaml:"stale_after"`
}

func (l Limits) check() error {
	if percent := l.MinPassPercent; percent != nil && (*percent < 1 || *percent > 100) {
		return errors.New("min_pass_percent must be from 1 to 100")
	}
	return nil
}

func (l Limits) limits() signal.Limits {
	return signal.Limits{MinPassPercent: *cmp.Or(l.MinPassPercent, new(0)), MaxDuration: time.Duration(l.MaxDuration),
		MaxInterval: time.Duration(l.MaxInterval), StaleAfter: time.Duration(l.StaleAfter)}
}

func (p Project) checkConventions() error {
	for i, set := range p.Signal.Sets {
		switch {
		case set.Name == "":
			return errors.New("a set has no name")
		case slices.ContainsFunc(p.Signal.Sets[:i], func(other Set) bool { return other.Name == set.Name }):
			return fmt.Errorf("two sets are named %q", set.Name)
		case len(slices.Concat(set.Blocking, set.Informing, set.BlockingDashboards, set.InformingDashboards)) == 0:
			return fmt.Errorf("set %q names no job and no dashboard", set.Name)
		case slices.Contains(slices.Concat(set.Blocking, set.Informing), ""):
			return fmt.Errorf("set %q has an empty name among its jobs", set.Name)
		}
		if err := set.Limits.check(); err != nil {
			return fmt.Errorf("set %q: %w", set.Name, err)
		}
	}
	for i, rule := range p.Owners.Rules {
		if len(rule.Owners) == 0 {
			return fmt.Errorf("owners: rule %d names no owners", i+1)
		}
	}
	for _, pattern := range p.Mainlines {
		if err := mainline.CheckPattern(pattern); err != nil {
			return fmt.Errorf("mainlines: %w", err)
		}
	}
	_, jobFault := identity.CompileJobs(p.JobRules)
	_, testFault := identity.CompileTests(p.TestAliases)
	_, renameFault := identity.CompileRepoRenames(p.RenamedRepos)
	return cmp.Or(p.Signal.Limits.check(), jobFault, testFault, renameFault, p.Triage.check())
}

// Conventions are how a project names, groups and owns its jobs and tests.
type Conventions struct {
	Signal       signal.Settings
	Listings     []signal.Listing
	Mainlines    []string
	JobRules     []identity.JobRule
	TestAliases  []identity.TestAlias
	RenamedRepos map[string]string
	Owners       owners.Ownership
	Triage       triage.Settings
	Quarantine   quarantine.Policy
	Checksums    map[string]uint32
}

// ReadConventions reads the files that the project names beside the config file at path, and adds
// to each of its sources the jobs of the sets that the source selects.
func (p Project) ReadConventions(path string) (*Conventions, error) {
	c := &Conventions{Signal: signal.Settings{Limits: p.Signal.Limits.limits()}, Mainlines: slices.Clone(p.Mainlines), JobRules: p.JobRules, TestAliases: p.TestAliases,
		RenamedRepos: p.RenamedRepos, Triage: p.Triage.settings(), Quarantine: p.Quarantine.policy(), Checksums: p.Checksums}
	for _, set := range p.Signal.Sets {
		c.Signal.Sets = append(c.Signal.Sets, signal.Set{Name: set.Name, Blocking: set.Blocking, Informing: set.Informing,
			BlockingDashboards: set.BlockingDashboards, InformingDashboards: set.InformingDashboards, Branch: set.Branch, Limits: set.Limits.limits()})
		// A branch that is released from must have states of its own.
		if set.Branch != "" {
			c.Mainlines = lists.AppendNew(c.Mainlines, set.Branch)
		}
	}
	var jobPaths []string
	for _, named := range p.Signal.ProwJobs {
		jobPaths = append(jobPaths, beside(path, named))
	}
	var jobsFault, ownersFault error
	c.Listings, jobsFault = readProwJobs(jobPaths)
	c.Owners, ownersFault = p.Owners.read(path)
	if err := cmp.Or(jobsFault, ownersFault, c.selectJobs(p.Sources)); err != nil {
		return nil, fmt.Errorf("config file %s: project %s: %w", path, p.Name, err)
	}
	return c, nil
}

func (c *Conventions) selectJobs(sources []Source) error {
	for i, source := range sources {
		for _, name := range source.Sets {
			set, _ := c.Signal.Choose(name, c.Listings)
			patterns := set.Patterns(c.Listings)
			if len(patterns) == 0 {
				return fmt.Errorf("source %s: no job is known to be in the set %q; list them under signal's sets, or name their YAML in prow_jobs", source.Location, name)
			}
			sources[i].Jobs = slices.Concat(sources[i].Jobs, patterns)
		}
	}
	return nil
}
