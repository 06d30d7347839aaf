package scan

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// MaxSeconds is three years. More is a placeholder, or a time of day in the wrong place.
const MaxSeconds = 1e8

// ParseSeconds reads a duration in seconds as any locale writes it.
func ParseSeconds(raw []byte) time.Duration {
	var whole, fraction time.Duration
	i := 0
	for ; i < len(raw) && raw[i]-'0' <= 9 && whole < MaxSeconds; i++ {
		whole = whole*10 + time.Duration(raw[i]-'0')
	}
	if i > 0 && i < len(raw) && raw[i] == '.' {
		unit := time.Second
		for i++; i < len(raw) && raw[i]-'0' <= 9; i++ {
			unit /= 10
			fraction += unit * time.Duration(raw[i]-'0')
		}
	}
	switch {
	case len(raw) == 0, whole >= MaxSeconds:
		return ci.UnknownDuration
	case i == len(raw):
		return whole*time.Second + fraction
	}
	return parseLocalSeconds(CleanName(raw))
}

func ParseMilliseconds(raw []byte) time.Duration {
	if thousandfold := ParseSeconds(raw); thousandfold >= 0 {
		return thousandfold / 1000
	}
	return ci.UnknownDuration
}

// parseLocalSeconds takes the last of the commas and points for the decimal one, unless it repeats.
func parseLocalSeconds(text string) time.Duration {
	decimal := strings.LastIndexAny(text, ".,")
	if decimal >= 0 && strings.Count(text, text[decimal:decimal+1]) > 1 {
		decimal = -1
	}
	var number strings.Builder
	for i, char := range strings.TrimSuffix(text, "s") {
		if i == decimal {
			number.WriteByte('.')
		} else if !strings.ContainsRune(".,' \u00a0\u202f\u2019", char) {
			number.WriteRune(char)
		}
	}
	seconds, err := strconv.ParseFloat(number.String(), 64)
	if err == nil && seconds >= 0 && seconds < MaxSeconds {
		return time.Duration(math.Round(seconds * float64(time.Second)))
	}
	if duration, err := time.ParseDuration(text); err == nil && duration >= 0 && duration.Seconds() < MaxSeconds {
		return duration
	}
	return ci.UnknownDuration
}

// ParseCount reads a whole number. It gives 0 for anything else.
func ParseCount(value []byte) int {
	if len(value) == 0 {
		return 0
	}
	count, err := strconv.ParseUint(string(value), 10, 30)
	if err != nil {
		return 0
	}
	return int(count)
}
