package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Check gives the Postgres major that would serve dataDir, and whether that holds a database. Where it holds
// none, Check tries whether one could be put there, and leaves nothing behind.
func Check(dataDir string) (major int, exists bool, err error) {
	written, err := clusterMajor(dataDir)
	if err != nil {
		return 0, false, err
	}
	chosen, err := choosePrograms(installed(), written, dataDir, thisSystem())
	if err != nil || written > 0 {
		return chosen.major, written > 0, err
	}
	if err := tryWriting(filepath.Join(dataDir, folderName)); err != nil {
		return 0, false, fmt.Errorf("cannot use the data folder %s: %w", dataDir, err)
	}
	return chosen.major, false, nil
}

// tryWriting makes and removes a folder in dir, or in the nearest one above it that exists.
func tryWriting(dir string) error {
	trial, err := os.MkdirTemp(dir, ".flakeline-check")
	if above := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && above != dir {
		return tryWriting(above)
	} else if err != nil {
		return err
	}
	return os.Remove(trial)
}
