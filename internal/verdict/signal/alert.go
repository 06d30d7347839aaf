package signal

import (
	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
)

// Alert is the state of the set that people are told of. Only its blocking jobs count, and a broken one outweighs a stale one.
func (r Report) Alert() bot.SetState {
	state := bot.SetState{Name: r.Set.Name, State: bot.SetSound, Reasons: r.Reasons(), AsOf: r.AsOf}
	for _, job := range r.Jobs {
		if job.Blocking && job.State == ci.Broken {
			state.State = bot.SetBroken
		} else if job.Blocking && job.State == Stale && state.State == bot.SetSound {
			state.State = bot.SetStale
		}
	}
	return state
}
