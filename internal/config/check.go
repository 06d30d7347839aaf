package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"time"
)

// A project's name stands in addresses and commands, where it should need no quoting.
var projectName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// CheckProjectName names what is wrong with the name of a project.
func CheckProjectName(name string) error {
	if !projectName.MatchString(name) {
		return fmt.Errorf("%q is no name for a project: use up to 63 letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

// CheckWebAddress names what is wrong with the address that a setting holds, if it holds any.
// It does not repeat the address, which may have a password in it.
func CheckWebAddress(setting, address string) error {
	u, err := url.Parse(address)
	if address != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil) {
		return fmt.Errorf("%s must be an http or https address without a user or password", setting)
	}
	return nil
}

func (f File) check() error {
	seen := map[string]bool{}
	for _, project := range f.Projects {
		if project.Name == "" {
			return errors.New("a project has no name")
		}
		if seen[project.Name] {
			return fmt.Errorf("two projects are named %q", project.Name)
		}
		seen[project.Name] = true
		if err := CheckProjectName(project.Name); err != nil {
			return err
		}
		if err := project.check(); err != nil {
			return fmt.Errorf("project %s: %w", project.Name, err)
		}
	}
	return CheckWebAddress("public_url", f.PublicURL)
}

// ShortestRetention is the window on which states and blame rest.
const ShortestRetention = Duration(14 * 24 * time.Hour)

func (p Project) check() error {
	if p.Retention != 0 && p.Retention < ShortestRetention {
		return errors.New("retention must be 14d or more, as verdicts rest on that much history")
	}
	for _, source := range p.Sources {
		if source.Location == "" {
			return errors.New("a source has no location")
		}
	}
	return cmp.Or(p.Access.check(), p.Bot.check(), p.Quarantine.check(), p.checkCuration(), p.checkConventions())
}
