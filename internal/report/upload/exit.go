package upload

import (
	"cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/retry"
)

// Exited adds the status of the test command that wrote the reports. One that their failures explain
// adds nothing, so that a rerun of those can still turn the run green.
func (u *Upload) Exited(status int) {
	if u.exited = true; status == 0 {
		retry.Settle(u.Reports)
	} else if len(u.Reports) > 0 {
		first := &u.Reports[0]
		first.Unfinished = cmp.Or(first.Unfinished, retry.UnexplainedExit(status, u.Reports))
	} else if u.Run.Result != ci.Aborted {
		u.Run.Result = ci.Failure
	}
}
