package identity

import (
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
)

func TestAPlaceHoldsNothingOfItsRun(t *testing.T) {
	for origin, want := range map[ci.Origin]Place{
		{Root: "echo", Suites: "Cart"}:               {Suites: "Cart"},
		{Root: "api", Suites: "Cart"}:                {Suites: "api » Cart"},
		{Root: "Build #17", Suites: "Cart"}:          {Suites: "* » Cart"},
		{Suites: "Cart (shard 2/4)"}:                 {Suites: "Cart"},
		{Suites: "ran at 2025-03-20T10:00:00Z"}:      {Suites: "ran at *"},
		{File: "/tmp/x81k/web/cart.test.js"}:         {File: "/tmp/*/web/cart.test.js"},
		{File: "spec/a_spec.rb:12", Target: "net48"}: {File: "spec/a_spec.rb", Target: "net48"},
	} {
		if got := NewPlaces("", "nightly/echo").Of(&origin); got != want {
			t.Errorf("%+v: got %+v, want %+v", origin, got, want)
		}
	}
}
