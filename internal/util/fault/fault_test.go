package fault_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/util/fault"
)

func TestTheKindFollowsTheErrorAndNotItsWords(t *testing.T) {
	const name = "/ci/quota-timeout-403/expired"
	for _, c := range []struct {
		err  error
		want fault.Kind
	}{
		{nil, fault.Other},
		{errors.New("permission denied: not found"), fault.Other},
		{&fs.PathError{Op: "open", Path: name, Err: syscall.ENOENT}, fault.NoFile},
		{&fs.PathError{Op: "open", Path: name, Err: syscall.EACCES}, fault.NoAccess},
		{&fs.PathError{Op: "write", Path: name, Err: syscall.ENOSPC}, fault.DiskFull},
		{&pgconn.PgError{Code: "53100"}, fault.DiskFull},
		{&pgconn.PgError{Code: "28P01"}, fault.Credentials},
		{&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}, fault.Network},
		{context.DeadlineExceeded, fault.Network},
		{fault.Missing.Mark(fs.ErrNotExist), fault.Missing},
		{&github.RateLimitError{}, fault.Quota},
		{&github.Error{Status: 401}, fault.Credentials},
		{&github.Error{Status: 403}, fault.Denied},
		{&github.Error{Status: 404}, fault.Missing},
		{&github.Error{Status: 502}, fault.Network},
		{&github.Error{Status: 302}, fault.Settings},
	} {
		if got := fault.KindOf(fmt.Errorf("%s: %w", name, c.err)); got != c.want {
			t.Errorf("%#v is of the kind %q, want %q", c.err, got, c.want)
		}
	}
}
