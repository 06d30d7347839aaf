package bot

import (
	"slices"
	"strings"
	"time"
)

// LastPass is how the bot's last pass ended.
type LastPass struct {
	At time.Time `json:"at"`
	// Obstacle is the Facts'. Fault is the error that ended the pass, or empty.
	Obstacle string `json:"obstacle"`
	Fault    string `json:"fault"`
}

// Stop is a reason that the bot writes nothing, or holds some drafts back.
type Stop struct {
	// Why and Remedy are sentences.
	Why, Remedy string
	// Drafts counts those that are held for this reason. It is 0 for what concerns the bot as a whole.
	Drafts int
}

// Passes come minutes apart, so one that is this old was the last.
const longestRest = day

// Stops says why the bot is not writing: first what stops it as a whole, then what holds drafts, in their order.
func Stops(mode Mode, last LastPass, drafts []Draft, now time.Time) (stops []Stop) {
	const goLive = "To let it write, start it with --bot live --bot-repo OWNER/REPO, and set GITHUB_TOKEN."
	switch mode {
	case "":
		stops = []Stop{{Why: "The bot has not finished a pass yet.", Remedy: "It makes one after the sources have been read."}}
	case ModeOff:
		return []Stop{{Why: "The bot is off.", Remedy: "With --bot plan it drafts issues. " + goLive}}
	case ModePlan:
		stops = []Stop{{Why: "The bot only plans, as a dry run.", Remedy: goLive}}
	case ModeLive:
		if !last.At.IsZero() && now.Sub(last.At) > longestRest {
			stops = []Stop{{Why: "The bot has made no pass since " + date(last.At) + ".", Remedy: "Check that a server, or a regular ingest, runs with --bot live and this project's sources."}}
		}
	}
	if last.Fault != "" {
		stops = append(stops, Stop{Why: "The last pass met an error: " + strings.TrimSuffix(last.Fault, ".") + ".", Remedy: "Each pass tries again. If the error stays, mend what it names."})
	} else if last.Obstacle != "" && !slices.ContainsFunc(drafts, func(d Draft) bool { return d.Held == last.Obstacle }) {
		stops = append(stops, Stop{Why: last.Obstacle, Remedy: adviceOn(last.Obstacle).remedy})
	}
	for _, d := range drafts {
		if at := slices.IndexFunc(stops, func(s Stop) bool { return s.Why == d.Held }); at >= 0 {
			stops[at].Drafts++
		} else if d.Held != "" {
			stops = append(stops, Stop{d.Held, adviceOn(d.Held).remedy, 1})
		}
	}
	return stops
}

// holdAdvice is what can be done about the holds whose wording has a phrase. Holds are stored as their wording alone.
type holdAdvice struct {
	phrase, remedy string
	// approvable means that an approval lifts it, even where none is required.
	approvable bool
}

var holdAdvices = []holdAdvice{
	{"approval.", "Approve or dismiss each.", false},
	{HeldAsDismissed, "Undo that on the draft, or on its cluster's page.", false},
	{"is muted until", "Wait, or unmute it on its page.", false},
	{"not been seen for a week", "The bot goes ahead when it fails again, or if you approve the draft.", true},
	{"also fail by another cause", "Approve the draft to give it an issue of its own.", true},
	{"open issues are kept for", "Close some of the bot's issues, raise max_open in the config, or approve the draft.", true},
	{"None of its jobs has run", "Check that the jobs run and are read, or raise stale_after in the config.", false},
	{"The newest run, of", "Check on the Sources page that new runs arrive, or raise stale_after in the config.", false},
	{"There is no repository", "Name it with that flag, or as repo under bot in the config.", false},
	{"not completely mirrored", "The Sources page says how far they have been read. The bot goes on once that is done.", false},
	{"read only in part", "The Sources page says what is left. The bot goes on once the recent runs have been read.", false},
	{"There is no token", "The token must be allowed to write the repository's issues. Restart with it.", false},
	{"Writing stopped", "The log has GitHub's answer to each write.", false},
	{"a day on people's issues", "Wait a day, or raise max_comments_per_day in the config.", false},
	{" a day.", "Wait a day, or raise max_new_per_day in the config.", false},
	{"would pass the cap of", "Close some of the bot's issues, or raise max_open in the config.", false},
	{"hourly limit", "The bot goes on within an hour.", false},
	{"carries its marker", "Set account under bot in the config.", false},
	{"not yet known whether", "The next pass looks for it, and sends it again only if it is missing.", false},
	{"rejected it as invalid", "The log has GitHub's answer.", false},
	{"is about it, and was closed", "Reopen that issue, or reject its link on the cluster's page.", false},
}

func adviceOn(held string) holdAdvice {
	if at := slices.IndexFunc(holdAdvices, func(a holdAdvice) bool { return strings.Contains(held, a.phrase) }); at >= 0 {
		return holdAdvices[at]
	}
	return holdAdvice{}
}
