package news

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

// A source is failing once its passes have failed for this long. Less is a blip.
const shortestOutage = 30 * time.Minute

// sources tells of each outage once, and of its end.
func (d *decision) sources() (messages []Message) {
	if !d.route.Takes(KindSource) {
		return nil
	}
	for _, s := range d.Sources {
		topic, told := d.memory.Outages[s.ID]
		switch {
		case told && s.Problem == "":
			delete(d.memory.Outages, s.ID)
			messages = append(messages, Message{Kind: KindSource, Title: "Read again: " + s.Location, URL: d.link("/sources"),
				Topics: []string{endOf + topic}, Follows: []string{topic}})
		case !told && s.Problem != "" && s.LastFailure.Sub(s.FailingSince) >= shortestOutage && d.now.Sub(s.LastFailure) <= Lasts:
			topic = fmt.Sprint("outage ", s.ID, " ", s.FailingSince.UnixMicro())
			d.memory.Outages[s.ID] = topic
			messages = append(messages, Message{Kind: KindSource, Title: "Cannot read " + s.Location, URL: d.link("/sources"), Topics: []string{topic},
				Lines: []string{"Error: " + s.Problem, "Since: " + words.Minute(s.FailingSince), "What to do: " + s.Remedy}})
		}
	}
	return messages
}

// SetMemory is the last state of a set of jobs. Topic is empty if the route was not told of it.
type SetMemory struct {
	State string `json:"state"`
	Topic string `json:"topic,omitempty"`
}

// sets tells of each set of jobs whose state has changed.
func (d *decision) sets() (messages []Message) {
	if d.Behind || !d.route.Takes(KindSet) {
		return nil
	}
	for _, set := range d.Sets {
		last, known := d.memory.Sets[set.Name]
		isOwn := len(d.route.Sets) == 0 || slices.Contains(d.route.Sets, set.Name)
		if !isOwn || set.State == last.State || d.now.Sub(set.AsOf) > cmp.Or(d.route.StaleAfter, Lasts) {
			continue
		}
		d.memory.Sets[set.Name] = SetMemory{State: set.State}
		isImport := d.route.Name != BotRoute && (!known || !d.hasNewRuns())
		if isImport || set.State == signal.SetSound && last.Topic == "" {
			continue
		}
		topic := fmt.Sprint("set ", set.Name, " ", d.now.UnixMicro())
		if set.State == signal.SetSound {
			topic = endOf + topic
		}
		d.memory.Sets[set.Name] = SetMemory{set.State, topic}
		change := map[string]string{signal.SetSound: "has recovered", signal.SetBroken: "is broken", signal.SetStale: "has gone stale"}[set.State]
		messages = append(messages, Message{Kind: KindSet, Title: fmt.Sprintf("The set %s of %s %s.", set.Name, d.Project, change),
			Lines: firstLines(set.Reasons, 5), URL: d.link("/signal", "set", set.Name), Topics: []string{topic}, Follows: []string{last.Topic}})
	}
	return messages
}
