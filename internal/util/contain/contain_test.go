package contain_test

import (
	"bytes"
	"log"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/util/contain"
)

func TestAPanicEndsOnlyItsGroup(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	group, ctx := contain.NewGroup(t.Context(), 2)
	group.Go(func() error { <-ctx.Done(); return ctx.Err() })
	group.Go(func() error { panic("the shelf is empty") })
	if err := group.Wait(); err == nil || err.Error() != "a fault in Flakeline itself: the shelf is empty" {
		t.Errorf("the group ended with %v", err)
	}
	if !strings.Contains(logged.String(), "contain_test.go") {
		t.Errorf("the log does not say where it happened: %s", &logged)
	}
}
