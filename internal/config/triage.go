package config

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/triage"
)

// Triage describes a project's issue forms and queues.
type Triage struct {
	Forms       []triage.Headings `yaml:"forms"`
	Maintainers []string          `yaml:"maintainers"`
	StaleAfter  Duration          `yaml:"stale_after"`
	Queues      []Queue           `yaml:"queues"`
}

// Queue is a triage.Queue as the file spells it.
type Queue struct {
	Name          string   `yaml:"name"`
	Title         string   `yaml:"title"`
	About         string   `yaml:"about"`
	Hidden        bool     `yaml:"hidden"`
	Closed        bool     `yaml:"closed"`
	Repo          string   `yaml:"repo"`
	Labels        []string `yaml:"labels"`
	WithoutLabels []string `yaml:"without_labels"`
	Untriaged     bool     `yaml:"untriaged"`
	Unowned       bool     `yaml:"unowned"`
	Unassigned    bool     `yaml:"unassigned"`
	Duplicate     bool     `yaml:"duplicate"`
	WaitingFor    string   `yaml:"waiting_for"`
	Failure       string   `yaml:"failure"`
	IdleFor       Duration `yaml:"idle_for"`
	OlderThan     Duration `yaml:"older_than"`
}

func (t Triage) check() error {
	for i, form := range t.Forms {
		if !slices.Contains([]string{"", triage.Flake, triage.Failing}, form.Kind) {
			return fmt.Errorf("form %d: the kind %q is neither flake nor failing", i+1, form.Kind)
		}
		if len(form.Jobs)+len(form.Tests) == 0 {
			return fmt.Errorf("form %d has no heading for jobs or tests", i+1)
		}
	}
	for i, queue := range t.Queues {
		if !projectName.MatchString(queue.Name) {
			return fmt.Errorf("queue %d needs a name of letters, digits, dots, dashes and underscores", i+1)
		}
		if slices.ContainsFunc(t.Queues[:i], func(other Queue) bool { return other.Name == queue.Name }) {
			return fmt.Errorf("two queues are named %q", queue.Name)
		}
		if err := queue.check(); err != nil {
			return fmt.Errorf("queue %s: %w", queue.Name, err)
		}
	}
	return nil
}

func (q Queue) check() error {
	switch {
	case !slices.Contains([]string{"", triage.ForMaintainer, triage.ForAuthor}, q.WaitingFor):
		return fmt.Errorf("waiting_for %q is neither maintainer nor author", q.WaitingFor)
	case !slices.Contains([]triage.Course{"", triage.Happening, triage.NotHappening, triage.Stopped, triage.Returned, triage.Unclear}, triage.Course(q.Failure)):
		return fmt.Errorf("failure %q is none of happening, not_happening, stopped, returned and unclear", q.Failure)
	case q.Name == triage.Unreported && !q.Hidden:
		return errors.New("it holds clusters and not issues, so it can only be hidden")
	}
	return nil
}

func (t Triage) settings() triage.Settings {
	settings := triage.Settings{Forms: t.Forms, Maintainers: t.Maintainers, StaleAfter: time.Duration(t.StaleAfter)}
	for _, q := range t.Queues {
		settings.Queues = append(settings.Queues, triage.Queue{Name: q.Name, Title: q.Title, About: q.About, Hidden: q.Hidden, Closed: q.Closed, Repo: q.Repo,
			Labels: q.Labels, WithoutLabels: q.WithoutLabels, Untriaged: q.Untriaged, Unowned: q.Unowned, Unassigned: q.Unassigned, Duplicate: q.Duplicate,
			WaitingFor: q.WaitingFor, Failure: triage.Course(q.Failure), IdleFor: time.Duration(q.IdleFor), OlderThan: time.Duration(q.OlderThan)})
	}
	return settings
}
