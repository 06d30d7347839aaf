// Package config reads and checks the config file.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flakeline/flakeline/internal/text/plaintext"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// File is the config file. Zero fields take their defaults.
type File struct {
	// PublicURL is where readers of an issue can reach the dashboard.
	PublicURL string `yaml:"public_url"`
	// Interval is the time between the server's passes over a source.
	Interval Duration  `yaml:"interval"`
	Projects []Project `yaml:"projects"`
}

// Project is a set of sources that are analysed together.
type Project struct {
	Name       string     `yaml:"name"`
	Sources    []Source   `yaml:"sources"`
	Bot        Bot        `yaml:"bot"`
	Rules      []Rule     `yaml:"rules"`
	Clusters   []Cluster  `yaml:"clusters"`
	Quarantine Quarantine `yaml:"quarantine"`
	Notify     Notify     `yaml:"notify"`
	// Public lets anyone read it.
	Public bool   `yaml:"public"`
	Access Access `yaml:"access"`
	// Retention is the age at which runs expire. Without it none does.
	Retention Duration `yaml:"retention"`

	// Mainlines are globs of further branches that have states of their own.
	Mainlines []string `yaml:"mainlines"`

	Signal      Signal               `yaml:"signal"`
	JobRules    []identity.JobRule   `yaml:"job_rules"`
	TestAliases []identity.TestAlias `yaml:"test_aliases"`
	// RenamedRepos gives the present name of a repository by its former one.
	RenamedRepos map[string]string `yaml:"renamed_repos"`
	Owners       Owners            `yaml:"owners"`
	Triage       Triage            `yaml:"triage"`

	// Checksums tell which of its keys differ from one reading of the file to the next.
	Checksums map[string]uint32 `yaml:"-"`
}

// Source is a folder, a bucket or a repository. In the file it may be just its location.
type Source struct {
	Location              string   `yaml:"location"`
	Jobs                  []string `yaml:"jobs"`
	Sets                  []string `yaml:"sets"`
	ExcludeJobs           []string `yaml:"exclude_jobs"`
	Since                 Since    `yaml:"since"`
	Layout                string   `yaml:"layout"`
	JobName               string   `yaml:"job_name"`
	ProwURL               string   `yaml:"prow_url"`
	GCSKeyFile            string   `yaml:"gcs_key_file"`
	GCSDefaultCredentials bool     `yaml:"gcs_default_credentials"`
	// FileRepo is OWNER/REPO, for a file or a plain folder that does not say whose it is.
	FileRepo string `yaml:"repo"`
	// FileVersion is that of a changelog that names none.
	FileVersion string `yaml:"version"`
	// Actions is true unless it is set. It and the rest are for a repository.
	Actions          *bool    `yaml:"actions"`
	Workflows        []string `yaml:"workflows"`
	ExcludeWorkflows []string `yaml:"exclude_workflows"`
	Artifacts        []string `yaml:"artifacts"`
	ExcludeArtifacts []string `yaml:"exclude_artifacts"`
}

// Repo returns OWNER/REPO if the source is a GitHub repository.
func (s Source) Repo() (string, bool) { return strings.CutPrefix(s.Location, "github:") }

// UnmarshalYAML accepts a bare location.
func (s *Source) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&s.Location)
	}
	type fields Source
	return node.Decode((*fields)(s))
}

// IsEmpty reports whether the file sets nothing.
func (f File) IsEmpty() bool { return len(f.Projects) == 0 && f.Interval == 0 && f.PublicURL == "" }

// Load reads a config file. Relative paths in it are taken from its own folder.
func Load(path string) (File, error) {
	text, err := plaintext.ReadFile(path)
	var failure *fs.PathError
	if errors.As(err, &failure) {
		err = failure.Err
	}
	var file File
	if err == nil {
		file, err = Parse([]byte(text))
	}
	if err != nil {
		return File{}, fmt.Errorf("config file %s: %w", path, err)
	}
	for at, project := range file.Projects {
		if err := file.Projects[at].Bot.readTemplate(path); err != nil {
			return File{}, fmt.Errorf("config file %s: project %s: %w", path, project.Name, err)
		}
		for i := range project.Sources {
			source := &project.Sources[i]
			source.GCSKeyFile = beside(path, source.GCSKeyFile)
			if _, isRepo := source.Repo(); !isRepo && !strings.Contains(source.Location, "://") {
				source.Location = beside(path, source.Location)
			}
		}
	}
	return file, nil
}

func beside(file, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}
