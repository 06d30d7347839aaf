package compact

import (
	"math"
	"time"
)

// Time counts microseconds from 1970, which is Postgres's precision.
type Time int64

const (
	// Forever ends a state that still holds.
	Forever Time = math.MaxInt64
	// OneDay is 24 hours, as every UTC day is.
	OneDay = Time(24 * time.Hour / time.Microsecond)
)

// At converts a time.
func At(t time.Time) Time { return Time(t.UnixMicro()) }

// UTC converts it back.
func (t Time) UTC() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Day is the start of its UTC day.
func (t Time) Day() Time { return t - (t%OneDay+OneDay)%OneDay }
