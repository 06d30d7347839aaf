package pipeline_test

import (
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestABotThatLostItsLockBeginsNoWrite(t *testing.T) {
	w := newBotWorld(t, "flakeline")
	// The bot pauses between recording a write and sending it.
	w.onPause = func(time.Duration) {
		storetest.Must(w.st.Exec(t.Context(), `
			SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
			WHERE datname = current_database() AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory')`))
	}
	w.wantPass(1, 3, "Writing stopped", "was lost")
	w.onPause = nil
	w.wantPass(3, 0, "", "")
	w.wantOneIssueEach()
}
