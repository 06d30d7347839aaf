package pipeline

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/contain"
)

func TestAStepThatPanicsRestsLikeAnyOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r Runner
		runs := 0
		step := func() {
			_ = contain.Panic(func() error {
				return r.atLeisure("step", store.Project{}, true, func() error {
					runs++
					time.Sleep(time.Second)
					panic("made up")
				})
			})
		}
		step()
		time.Sleep(9 * time.Second)
		if step(); runs != 1 {
			t.Errorf("it ran %d times within its rest", runs)
		}
		time.Sleep(2 * time.Second)
		if step(); runs != 2 {
			t.Errorf("it has run %d times after its rest", runs)
		}
	})
}
