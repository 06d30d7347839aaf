package bot

import (
	"strings"
	"time"
)

// The states of a set of jobs.
const (
	SetSound  = "sound"
	SetBroken = "broken"
	SetStale  = "stale"
)

// SetState is how a set of jobs stands.
type SetState struct {
	Name, State string
	Reasons     []string
	// AsOf is the past for an archive.
	AsOf time.Time
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Alerts words a message for each set whose state is not the one last told. Told has that by name.
// A draft's title is the set, and its topic the state.
func Alerts(project string, sets []SetState, told map[string]string, policy Policy, now time.Time) (drafts []Draft) {
	const maxReasons = 5
	for _, set := range sets {
		last := told[set.Name]
		if last == set.State || last == "" && set.State == SetSound || now.Sub(set.AsOf) > policy.WithDefaults().StaleAfter {
			continue
		}
		news := map[string]string{SetSound: "has recovered", SetBroken: "is broken", SetStale: "has gone stale"}[set.State]
		lines := []string{"The set " + oneLine(set.Name) + " of " + oneLine(project) + " " + news + "."}
		for _, reason := range set.Reasons[:min(len(set.Reasons), maxReasons)] {
			lines = append(lines, clip(oneLine(reason), 500))
		}
		drafts = append(drafts, Draft{Action: Notify, Title: set.Name, Topic: set.State, Reason: lines[0], Body: slackEscapes.Replace(strings.Join(lines, "\n"))})
	}
	return drafts
}
