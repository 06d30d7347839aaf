package middleware

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flakeline/flakeline/internal/auth"
)

func TestAPermissionIsAskedForAgainAndOutlastsAShortOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var answer auth.Scope
		var fault error
		p, asked := newPermissions(nil, slog.New(slog.DiscardHandler)), 0
		p.ask = func(context.Context, string, auth.Person) (auth.Scope, error) {
			asked++
			return answer, fault
		}
		down := errors.New("down")
		for i, step := range []struct {
			after        time.Duration
			answer, want auth.Scope
			fault        error
			asked        int
		}{
			{0, auth.Admin, auth.Admin, nil, 1},
			{4 * time.Minute, auth.Read, auth.Admin, nil, 1},
			{time.Minute, auth.Read, auth.Read, nil, 2},
			{59 * time.Minute, "", auth.Read, down, 3},
			{time.Second, "", auth.Read, down, 3},
			{time.Minute, "", "", down, 4},
			{time.Minute, auth.Triage, auth.Triage, nil, 5},
		} {
			time.Sleep(step.after)
			answer, fault = step.answer, step.fault
			if got, told := p.scopeOf(t.Context(), "example/orchard", auth.Person{Login: "keeper"}); got != step.want || told != (got != "") || asked != step.asked {
				t.Errorf("step %d: %q, %t, after %d requests", i, got, told, asked)
			}
		}
	})
}
