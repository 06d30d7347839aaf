package app

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/pipeline"
)

// Settings are the flags and the config file together, checked.
type Settings struct {
	// Projects have their names, and no ids yet.
	Projects []pipeline.Project
	// Interval is zero unless the config file sets it.
	Interval time.Duration
	// Policy has the projects that the config file lets anyone read, and people's roles.
	Policy    auth.Policy
	PublicURL string
	// emptyConfig is the path of a config file that sets nothing.
	emptyConfig string
	// These two are all that was read from files.
	file        config.File
	conventions []*config.Conventions
}

// SameAs reports whether the same was read for both.
func (s Settings) SameAs(other Settings) bool {
	return reflect.DeepEqual(s.file, other.file) && reflect.DeepEqual(s.conventions, other.conventions)
}

// IsEmpty reports whether there is a config file that sets nothing.
func (s Settings) IsEmpty() bool { return s.emptyConfig != "" }

// Warn tells of what is allowed, but is likely a mistake.
func (s Settings) Warn(observer pipeline.Observer) {
	if s.emptyConfig != "" {
		observer.Note(s.emptyConfig, "warning: the config file is empty, or has only comments, so it sets nothing. Sources go under projects, as in docs/flakeline.example.yaml.")
	}
}

// Settings reads the config file and lays the flags over it. Its errors are UsageErrors.
func (f Flags) Settings(now time.Time) (Settings, error) {
	var file config.File
	err := f.check()
	if err == nil && f.Config != "" {
		file, err = config.Load(f.Config)
	}
	if err != nil {
		return Settings{}, Usage(err)
	}
	conventions := make([]*config.Conventions, len(file.Projects))
	for i, project := range file.Projects {
		if conventions[i], err = project.ReadConventions(f.Config); err != nil {
			return Settings{}, Usage(err)
		}
	}
	settings := Settings{Interval: time.Duration(file.Interval), PublicURL: cmp.Or(f.PublicURL, file.PublicURL), file: file, conventions: conventions}
	if file.IsEmpty() {
		settings.emptyConfig = f.Config
	}
	for i, project := range f.overlay(file.Projects) {
		resolved, err := resolve(project, settings.PublicURL, now)
		if err != nil {
			return Settings{}, Usage(err)
		}
		if i < len(file.Projects) {
			resolved.Curation, resolved.Conventions = curationOf(project), conventions[i]
		}
		if project.Public {
			settings.Policy.Public = append(settings.Policy.Public, project.Name)
		}
		settings.Policy.Access = append(settings.Policy.Access, project.Roles())
		resolved.Retention = time.Duration(project.Retention)
		settings.Projects = append(settings.Projects, resolved)
	}
	return settings, nil
}

func (f Flags) check() error {
	switch {
	case !slices.Contains([]string{"", "off", "plan", "live"}, f.Bot):
		return fmt.Errorf("--bot %s: use off, plan or live", f.Bot)
	case f.Repo != "" && !ci.IsRepoPath(f.Repo):
		return fmt.Errorf("--repo %s: write it as OWNER/REPO", f.Repo)
	case f.BotRepo != "" && !ci.IsRepoName(f.BotRepo):
		return fmt.Errorf("--bot-repo %s: write it as OWNER/REPO", f.BotRepo)
	}
	return cmp.Or(config.CheckProjectName(cmp.Or(f.Project, DefaultProject)), config.CheckWebAddress("--public-url", f.PublicURL))
}

// overlay adds the command line's sources and --bot-repo to its project. --bot and the flags that
// say how to read a source apply to the config file's too.
func (f Flags) overlay(projects []config.Project) []config.Project {
	name := cmp.Or(f.Project, DefaultProject)
	at := slices.IndexFunc(projects, func(p config.Project) bool { return p.Name == name })
	if at < 0 && (len(f.Sources) > 0 || f.BotRepo != "") {
		at, projects = len(projects), append(projects, config.Project{Name: name})
	}
	if at >= 0 {
		projects[at].Bot.Repo = cmp.Or(f.BotRepo, projects[at].Bot.Repo)
		for _, location := range f.Sources {
			projects[at].Sources = append(projects[at].Sources, config.Source{Location: location})
		}
	}
	for i := range projects {
		project := &projects[i]
		project.Bot.Mode = cmp.Or(f.Bot, project.Bot.Mode)
		for j, source := range project.Sources {
			project.Sources[j] = f.over(source)
		}
	}
	return projects
}

func (f Flags) over(s config.Source) config.Source {
	if len(f.Job) > 0 {
		s.Jobs = f.Job
	}
	s.ExcludeJobs = slices.Concat(s.ExcludeJobs, f.ExcludeJob)
	s.Since, s.Layout, s.JobName = cmp.Or(f.Since, s.Since), cmp.Or(f.Layout, s.Layout), cmp.Or(f.JobName, s.JobName)
	s.FileRepo = cmp.Or(s.FileRepo, f.Repo) // A source that says whose it is keeps that.
	s.FileVersion = cmp.Or(s.FileVersion, f.ChangelogVersion)
	s.ProwURL, s.GCSKeyFile = cmp.Or(f.ProwURL, s.ProwURL), cmp.Or(f.GCSKeyFile, s.GCSKeyFile)
	s.GCSDefaultCredentials = s.GCSDefaultCredentials || f.GCSDefaultCredentials
	if len(f.Workflow) > 0 {
		s.Workflows = f.Workflow
	}
	if len(f.Artifact) > 0 {
		s.Artifacts = f.Artifact
	}
	s.ExcludeWorkflows, s.ExcludeArtifacts = slices.Concat(s.ExcludeWorkflows, f.ExcludeWorkflow), slices.Concat(s.ExcludeArtifacts, f.ExcludeArtifact)
	if f.NoActions {
		s.Actions = new(false)
	}
	return s
}

func resolve(from config.Project, publicURL string, now time.Time) (pipeline.Project, error) {
	routes, err := routesOf(from)
	if err != nil {
		return pipeline.Project{}, fmt.Errorf("project %s: %w", from.Name, err)
	}
	project := pipeline.Project{Routes: routes,
		Bot: pipeline.BotSettings{Mode: cmp.Or(bot.Mode(from.Bot.Mode), bot.ModePlan), Repo: from.Bot.Repo, Policy: from.Bot.Policy(), PublicURL: publicURL}}
	project.Name = from.Name
	if project.Bot.Mode == bot.ModeLive && project.Bot.Repo == "" {
		// A repository that was named only to be read must never be written to.
		return project, fmt.Errorf("project %s: a live bot needs --bot-repo OWNER/REPO, or repo in the config file", from.Name)
	}
	for _, s := range from.Sources {
		if err := addSource(&project, s, now); err != nil {
			return project, err
		}
	}
	return project, nil
}

func curationOf(project config.Project) *pipeline.Curation {
	var curation pipeline.Curation
	for _, rule := range project.Rules {
		curation.Rules = append(curation.Rules, pipeline.ConfigRule{Rule: rule.Rule(), Signature: rule.Signature})
	}
	for _, edit := range project.Clusters {
		curation.Edits = append(curation.Edits, pipeline.ClusterEdit{Signature: edit.Signature, Title: edit.Title, Merge: edit.Merge, Split: edit.Split})
	}
	return &curation
}
