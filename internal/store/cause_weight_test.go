package store_test

import (
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestCodeIsAsOldAsItsFirstRunUnderAnyLengthOfItsHash(t *testing.T) {
	const commit = "abcdef01234567890abcdef01234567890abcdef"
	r := newResults(t)
	other, built, downloaded := build(1, reportOf("a", "Open")), build(2, reportOf("a", "Open")), build(3, reportOf("a", "Open: the door is stuck", "Open"))
	other.Run.Commit, built.Run.Commit, downloaded.Run.Commit = commit[:10]+"ffff", commit, commit[:14]
	r.deliver(other, built, downloaded)
	causes := storetest.Must(storetest.Query(r.st).Causes(t.Context(), r.project.ID, time.Time{}))
	if len(causes) != 1 || !causes[0].NewestCode.Equal(built.Run.Started) {
		t.Errorf("got %+v, want code of %v", causes, built.Run.Started)
	}
}
