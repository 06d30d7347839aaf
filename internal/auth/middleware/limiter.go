package middleware

import (
	"maps"
	"math"
	"sync"

	"golang.org/x/time/rate"
)

const (
	// A client that has rested may send this many seconds' worth at once.
	burstSeconds = 10
	// This many take about 10 MB.
	maxClients = 50_000
)

// limiter keeps an allowance for each client.
type limiter struct {
	perSecond float64
	mutex     sync.Mutex
	clients   map[string]*rate.Limiter
}

func newLimiter(perSecond float64) *limiter {
	return &limiter{perSecond: perSecond, clients: map[string]*rate.Limiter{}}
}

func (l *limiter) allow(client string) bool {
	if l.perSecond <= 0 {
		return true
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.clients[client] == nil {
		if len(l.clients) >= maxClients {
			l.forgetRested()
		}
		l.clients[client] = rate.NewLimiter(rate.Limit(l.perSecond), int(math.Ceil(burstSeconds*l.perSecond)))
	}
	return l.clients[client].Allow()
}

func (l *limiter) forgetRested() {
	maps.DeleteFunc(l.clients, func(_ string, allowance *rate.Limiter) bool { return allowance.Tokens() >= float64(allowance.Burst()) })
	if len(l.clients) > maxClients/2 {
		clear(l.clients)
	}
}
