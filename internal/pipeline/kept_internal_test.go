package pipeline

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// The clock is synctest's, so nothing here really waits.
func TestARequestWaitsOnlyForAQuickBuild(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var k kept[int]
		taking := func(version int, length time.Duration) recipe[int] {
			return recipe[int]{version, func(context.Context, int) (int, error) { time.Sleep(length); return version, nil }}
		}
		ask := func(r recipe[int], want int, wantErr error, wantWait time.Duration) {
			t.Helper()
			began := time.Now()
			if got, err := k.recent(t.Context(), r); got != want || !errors.Is(err, wantErr) || time.Since(began) != wantWait {
				t.Errorf("version %v gives %d, %v after %v; want %d, %v after %v", r.version, got, err, time.Since(began), want, wantErr, wantWait)
			}
		}
		ask(taking(1, firstPatience+time.Second), 0, ErrNotReady, firstPatience)
		ask(taking(1, 0), 1, nil, time.Second)
		ask(taking(2, time.Second), 1, nil, 0)
		if got, err := k.current(t.Context(), taking(2, time.Second)); got != 2 || err != nil {
			t.Errorf("current = %d, %v", got, err)
		}
		ask(taking(3, time.Second), 3, nil, time.Second)
		ask(taking(4, time.Minute), 3, nil, quickBuild)
		time.Sleep(time.Minute)
		ask(taking(4, 0), 4, nil, 0)
	})
}
