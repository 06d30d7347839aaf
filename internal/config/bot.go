package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/plaintext"
)

// Bot is the bot's policy for a project.
type Bot struct {
	Mode              string   `yaml:"mode"`
	Repo              string   `yaml:"repo"`
	Account           string   `yaml:"account"`
	MaxNewPerDay      *int     `yaml:"max_new_per_day"`
	MaxOpen           *int     `yaml:"max_open"`
	MaxCommentsPerDay *int     `yaml:"max_comments_per_day"`
	StaleAfter        Duration `yaml:"stale_after"`
	Approval          bool     `yaml:"approval"`
	// OnReturn is reopen or successor.
	OnReturn         string        `yaml:"on_return"`
	UmbrellaSilences bool          `yaml:"umbrella_silences"`
	BrokenLabels     []string      `yaml:"broken_labels"`
	FlakyLabels      []string      `yaml:"flaky_labels"`
	OwnerLabels      []OwnerLabels `yaml:"owner_labels"`
	// Template holds the text of TemplateFile once that is loaded.
	Template     string `yaml:"template"`
	TemplateFile string `yaml:"template_file"`

	PullComments      bool     `yaml:"pull_comments"`
	LabelIssues       bool     `yaml:"label_issues"`
	PointAtDuplicates bool     `yaml:"point_at_duplicates"`
	MarkStale         bool     `yaml:"mark_stale"`
	StaleLabel        string   `yaml:"stale_label"`
	CloseStaleAfter   Duration `yaml:"close_stale_after"`
	// SlackWebhookEnv names the environment variable that holds the address, which is a secret.
	SlackWebhookEnv string `yaml:"slack_webhook_env"`
}

// OwnerLabels are the labels for the issues of an owner's tests.
type OwnerLabels struct {
	Owner  string   `yaml:"owner"`
	Labels []string `yaml:"labels"`
}

// Policy is what planning needs of it.
func (b Bot) Policy() bot.Policy {
	unset := new(0)
	policy := bot.Policy{
		MaxNewPerDay: *cmp.Or(b.MaxNewPerDay, unset), MaxOpen: *cmp.Or(b.MaxOpen, unset), MaxCommentsPerDay: *cmp.Or(b.MaxCommentsPerDay, unset),
		StaleAfter: time.Duration(b.StaleAfter), Account: b.Account, Approval: b.Approval, Successor: b.OnReturn == "successor",
		UmbrellaSilences: b.UmbrellaSilences, BrokenLabels: b.BrokenLabels, FlakyLabels: b.FlakyLabels, Template: b.Template,
		PullComments: b.PullComments, LabelIssues: b.LabelIssues, PointAtDuplicates: b.PointAtDuplicates,
		MarkStale: b.MarkStale, StaleLabel: b.StaleLabel, CloseStaleAfter: time.Duration(b.CloseStaleAfter),
	}
	if b.OwnerLabels != nil {
		policy.OwnerLabels = map[string][]string{}
	}
	for _, owner := range b.OwnerLabels {
		policy.OwnerLabels[owner.Owner] = append(policy.OwnerLabels[owner.Owner], owner.Labels...)
	}
	return policy
}

func (b Bot) check() error {
	switch {
	case !slices.Contains([]string{"", "off", "plan", "live"}, b.Mode):
		return fmt.Errorf("the bot's mode %q is none of off, plan and live", b.Mode)
	case b.Repo != "" && !ci.IsRepoName(b.Repo):
		return fmt.Errorf("the bot's repo %q is not OWNER/REPO", b.Repo)
	case !slices.Contains([]string{"", "reopen", "successor"}, b.OnReturn):
		return fmt.Errorf("on_return %q is neither reopen nor successor", b.OnReturn)
	case b.Template != "" && b.TemplateFile != "":
		return errors.New("give the bot a template or a template_file, not both")
	case b.CloseStaleAfter != 0 && !b.MarkStale:
		return errors.New("close_stale_after needs mark_stale: true")
	case strings.ContainsAny(b.SlackWebhookEnv, ":/= "):
		return errors.New("slack_webhook_env is the name of an environment variable, and not the address, which is a secret")
	}
	if err := bot.CheckTemplate(b.Template); err != nil {
		return fmt.Errorf("the bot's template: %w", err)
	}
	return cmp.Or(checkCap("max_new_per_day", b.MaxNewPerDay), checkCap("max_open", b.MaxOpen), checkCap("max_comments_per_day", b.MaxCommentsPerDay), b.checkLabels())
}

func (b Bot) checkLabels() error {
	const longest = 50
	labels := slices.Concat(b.BrokenLabels, b.FlakyLabels, []string{cmp.Or(b.StaleLabel, "stale")})
	for _, owner := range b.OwnerLabels {
		if labels = append(labels, owner.Labels...); owner.Owner == "" {
			return errors.New("an item of owner_labels has no owner")
		}
	}
	for _, label := range labels {
		if strings.TrimSpace(label) == "" || utf8.RuneCountInString(label) > longest || strings.Contains(label, "\n") {
			return fmt.Errorf("GitHub would not take the label %q: use one line of 1 to %d characters", label, longest)
		}
	}
	return nil
}

func checkCap(key string, limit *int) error {
	if limit != nil && *limit < 1 {
		return fmt.Errorf("%s must be 1 or more; to write nothing, set the bot's mode to plan", key)
	}
	return nil
}

func (b *Bot) readTemplate(configFile string) error {
	if b.TemplateFile == "" {
		return nil
	}
	var err error
	if b.Template, err = plaintext.ReadFile(beside(configFile, b.TemplateFile)); err == nil {
		err = bot.CheckTemplate(cmp.Or(b.Template, " "))
	}
	if err != nil {
		return fmt.Errorf("template_file %s: %w", b.TemplateFile, err)
	}
	return nil
}
