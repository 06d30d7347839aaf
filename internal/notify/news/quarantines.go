package news

import (
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// quarantines tells of those that are about to expire, and of those whose cause has turned into a breakage.
func (d *decision) quarantines() (messages []Message) {
	var told []string
	for _, causes := range lists.GroupBy(d.Quarantined, func(c Cause) int64 { return c.Quarantine.ID }) {
		q := *causes[0].Quarantine
		// Its cause may not have failed lately, and then it has no tests.
		isOwn := len(d.route.Jobs)+len(d.route.Sets) == 0 && d.choice.hasOwner(q.Owner)
		if !isOwn && len(d.chosen(causes)) == 0 {
			continue
		}
		tell := func(key string, isOld bool, title, consequence string) {
			if told = append(told, key); d.memory.knows(key) || isOld {
				return
			}
			message := d.causeMessage(KindQuarantine, title, causes, consequence, "Quarantined by "+q.Owner+": "+q.Reason)
			message.Topics = []string{fmt.Sprint(key, " ", q.ID)}
			messages = append(messages, message)
		}
		// A route that takes breakages has heard of this one with the others.
		if q.IsBreakage() && !d.route.Takes(KindBroken) {
			tell(breakageKey(q), d.route.Name != BotRoute && q.Broke.Before(d.memory.began()), "A quarantined cause has turned into a breakage",
				"The check goes on passing it until "+words.Minute(q.Until)+".")
		}
		// A short quarantine would be about to expire as soon as it is set. Its end is still to come, so a new route hears of it too.
		if due := q.Until.Add(-min(Lasts, q.Until.Sub(q.Since)/2)); !d.now.Before(due) && d.route.Name != BotRoute {
			tell(fmt.Sprint("expiry ", q.Since.UnixMicro(), " ", q.Until.UnixMicro()), due.Before(d.memory.Restored), "Quarantine about to expire",
				"From "+words.Minute(q.Until)+" it can block the check again, unless you extend it.")
		}
	}
	// The policy sets several at one time, and those share their keys.
	d.memory.note(d.now, told...)
	return messages
}

// breakageKey has no id in it, as a split gives a quarantine another.
func breakageKey(q ci.Quarantine) string {
	return fmt.Sprint("breakage ", q.Since.UnixMicro(), " ", q.Broke.UnixMicro())
}

// FromBotLog is the first memory of BotRoute. Logged has what the bot's log says that Slack was last told, by title.
func FromBotLog(logged map[string]string, facts Facts, now time.Time) Memory {
	m := Memory{Told: map[string]time.Time{}, Sets: map[string]SetMemory{}}
	for title, state := range logged {
		if at := slices.IndexFunc(facts.Quarantined, func(c Cause) bool { return title == fmt.Sprint("Quarantine ", c.Quarantine.ID) }); at < 0 {
			m.Sets[title] = SetMemory{State: state, Topic: "logged"}
		} else if q := facts.Quarantined[at].Quarantine; q.Broke != nil {
			m.note(now, breakageKey(*q))
		}
	}
	return m
}
