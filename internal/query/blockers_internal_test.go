package query

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestOnePullRequestsFaultIsLoggedAndHidesNoOthersBlockers(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	red := make([]redPull, 3)
	for i := range red {
		red[i].pull.Number = i + 1
	}
	var found []int
	err := New(nil, nil).findEach(t.Context(), red, func(r redPull) error {
		if r.pull.Number == 1 {
			return errors.New("made up")
		}
		found = append(found, r.pull.Number)
		return nil
	})
	if err == nil || len(found) != 2 || !strings.Contains(log.String(), `number=1 error="made up"`) {
		t.Errorf("found %v, and logged %s", found, &log)
	}
}
