package notify

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/notify/news"
)

// Outcome is how far a delivery has come. The values are stored.
type Outcome string

// Pending and Sending are the outcomes that can still change.
const (
	Pending Outcome = "pending"
	Sending Outcome = "sending"
	Sent    Outcome = "sent"
	// Unanswered may have arrived, and is not sent again.
	Unanswered Outcome = "unanswered"
	Failed     Outcome = "failed"
	// Dropped had lost its point before it could be sent.
	Dropped Outcome = "dropped"
)

const (
	firstPause = 30 * time.Second
	// LongestPause is the most time between two attempts.
	LongestPause = time.Hour
	// An attempt that fails this long after the message was made is the last.
	retriedFor = 24 * time.Hour
)

// OutcomeOf says what an attempt that ended in err, which may be nil, makes of a delivery, and why.
func OutcomeOf(e Envelope, channel news.Channel, err error, now time.Time) (_ Outcome, detail string) {
	if err == nil {
		return Sent, ""
	}
	unanswered, isLast := errors.Is(err, ErrUnanswered), e.Kind == news.KindTest || now.Sub(e.Created) >= retriedFor
	detail = strings.ToUpper(err.Error()[:1]) + err.Error()[1:] + "."
	switch {
	// Only a signed webhook's receiver can tell a repeat, by its id.
	case unanswered && (isLast || channel != news.Webhook):
		return Unanswered, detail + " It may have arrived, and is not sent again."
	case isLast:
		return Failed, detail
	}
	return Pending, detail
}

// WhyDropped is empty unless a message has lost its point. Earlier has the outcomes of those that it follows.
func WhyDropped(e Envelope, earlier []Outcome, now time.Time) string {
	switch {
	case now.Sub(e.Created) > news.Lasts:
		return "It is too old to be news."
	case e.IsEnd() && len(earlier) > 0 && !slices.Contains(earlier, Sent) && !slices.Contains(earlier, Unanswered):
		return "It tells of the end of something whose start did not arrive."
	}
	return ""
}

// Pause is the time to the next attempt after so many have failed.
func Pause(attempts int) time.Duration {
	return min(firstPause<<min(max(attempts-1, 0), 10), LongestPause)
}
