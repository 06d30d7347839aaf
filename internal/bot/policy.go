package bot

import (
	"cmp"
	"time"
)

// Policy bounds what the bot does. A zero field takes its default. It is stored as JSON.
type Policy struct {
	// MaxNewPerDay counts the last 24 hours. The default is 10.
	MaxNewPerDay int `json:"max_new_per_day,omitempty"`
	// MaxOpen counts the bot's own open issues. The default is 20.
	MaxOpen int `json:"max_open,omitempty"`
	// MaxCommentsPerDay counts new comments on people's issues. The default is 20.
	MaxCommentsPerDay int `json:"max_comments_per_day,omitempty"`
	// StaleAfter is how old the newest run may be. The default is three days, which spans a weekend.
	StaleAfter time.Duration `json:"stale_after,omitempty"`
	// Account is the bot's login, for a token that cannot ask for it, such as github-actions[bot].
	Account string `json:"account,omitempty"`
	// Approval holds each new issue until a maintainer approves it.
	Approval bool `json:"approval,omitempty"`
	// Successor files a new issue for a failure that returns, where the default reopens the old one.
	Successor        bool `json:"successor,omitempty"`
	UmbrellaSilences bool `json:"umbrella_silences,omitempty"`

	// The defaults are Kubernetes' labels, kind/failing-test and kind/flake. An empty list means none.
	BrokenLabels []string `json:"broken_labels"`
	FlakyLabels  []string `json:"flaky_labels"`
	// OwnerLabels are the labels for each owner. If it is nil, sig-NAME gets sig/NAME.
	OwnerLabels map[string][]string `json:"owner_labels"`
	// Template is the name or the text of one that CheckTemplate accepts.
	Template string `json:"template,omitempty"`

	PullComments      bool `json:"pull_comments,omitempty"`
	LabelIssues       bool `json:"label_issues,omitempty"`
	PointAtDuplicates bool `json:"point_at_duplicates,omitempty"`
	MarkStale         bool `json:"mark_stale,omitempty"`
	// StaleLabel is lifecycle/stale by default. An issue is closed CloseStaleAfter after it is marked, or never.
	StaleLabel      string        `json:"stale_label,omitempty"`
	CloseStaleAfter time.Duration `json:"close_stale_after,omitempty"`
}

// WithDefaults fills in the zero fields.
func (p Policy) WithDefaults() Policy {
	// As many as a rota can look at in a day, and keep in view at once.
	p.MaxNewPerDay, p.MaxOpen, p.MaxCommentsPerDay = cmp.Or(p.MaxNewPerDay, 10), cmp.Or(p.MaxOpen, 20), cmp.Or(p.MaxCommentsPerDay, 20)
	p.StaleAfter, p.StaleLabel = cmp.Or(p.StaleAfter, 3*day), cmp.Or(p.StaleLabel, "lifecycle/stale")
	if p.BrokenLabels == nil {
		p.BrokenLabels = []string{"kind/failing-test"}
	}
	if p.FlakyLabels == nil {
		p.FlakyLabels = []string{"kind/flake"}
	}
	return p
}
