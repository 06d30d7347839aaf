// Package datadir finds the data folder, and keeps the owner's token in it.
package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// Path is the folder that was given, or else the platform's usual place for a program's data.
func Path(given string) (string, error) {
	if given != "" {
		return given, nil
	}
	return usualPlace(runtime.GOOS, os.Geteuid() == 0, os.Getenv)
}

func usualPlace(goos string, root bool, getenv func(string) string) (string, error) {
	home, xdg := getenv("HOME"), getenv("XDG_DATA_HOME")
	switch {
	case goos == "darwin" && root:
		// The account that Postgres runs as cannot enter root's home there.
		return "/Library/Application Support/flakeline", nil
	case goos != "darwin" && filepath.IsAbs(xdg):
		return filepath.Join(xdg, "flakeline"), nil
	case home == "" && root:
		return "/var/lib/flakeline", nil
	case home == "":
		return "", errors.New("HOME is not set, so there is no default data folder: give --data-dir")
	case goos == "darwin":
		return filepath.Join(home, "Library", "Application Support", "flakeline"), nil
	}
	return filepath.Join(home, ".local", "share", "flakeline"), nil
}
