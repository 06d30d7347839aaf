package location_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
)

func TestBuildsWithOneIDAreReadUnlessTheyAreCopies(t *testing.T) {
	inFolderAndBucket(t, func(t *testing.T, root string, put func(files)) {
		memory, later := sourcetest.NewMemory(), noon.Add(time.Minute)
		put(builds(noon, "west/logs/ci/1", "zcopy/logs/ci/1", "west/pr-logs/pull/9/unit/1"))
		pass(t, memory, root, source.Options{Now: later})
		// These come first by their paths, and must not take the place of what is stored.
		put(builds(later, "east/logs/ci/1", "west/pr-logs/pull/10/unit/1"))
		for range 2 {
			pass(t, memory, root, source.Options{Now: later})
			if got, want := names(memory), fmt.Sprintf("ci/1:per ci/1@%d:per unit/1:pre unit/1@%[1]d-10:pre", later.Unix()); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}

func TestABuildKeepsItsIDWhenAnotherWithThatIDIsRemoved(t *testing.T) {
	dir, memory, later := t.TempDir(), sourcetest.NewMemory(), noon.Add(time.Minute)
	builds(noon, "a/logs/ci/1").Write(t, dir)
	builds(later, "b/logs/ci/1").Write(t, dir)
	pass(t, memory, dir, source.Options{})
	if err := os.RemoveAll(filepath.Join(dir, "a")); err != nil {
		t.Fatal(err)
	}
	files{"b/logs/ci/1/artifacts/junit_late.xml": junit("b!")}.Write(t, dir)
	pass(t, memory, dir, source.Options{})
	wantStored(t, memory, "ci/1 success artifacts/junit.xml", fmt.Sprintf("ci/1@%d success artifacts/junit.xml artifacts/junit_late.xml", later.Unix()))
}

func TestAFolderWithNoNumberIsABuildUnlessItIsACopy(t *testing.T) {
	inFolderAndBucket(t, func(t *testing.T, root string, put func(files)) {
		put(builds(noon, "saved/ci/1", "saved/ci/latest", "saved/ci/twin"))
		put(files{"saved/ci/twin/artifacts/junit.xml": junit("a!")})
		put(builds(noon.Add(time.Minute), "saved/ci/1-retry"))
		if got := names(firstPass(t, root, source.Options{})); got != "ci/1:per ci/twin:per ci/1-retry:per" {
			t.Error(got)
		}
	})
}
