package localpg

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

// oldestMajor is the oldest Postgres that the schema is tested on.
const oldestMajor = 15

// programs is one installation of Postgres.
type programs struct {
	dir   string
	major int
}

// packagedDirs are where Debian, Red Hat, SUSE, Alpine, Homebrew, MacPorts and Postgres.app
// keep the server, which they leave off PATH.
var packagedDirs = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/lib/postgresql[0-9]*/bin",
	"/usr/libexec/postgresql[0-9]*",
	"/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/opt/local/lib/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// programsFor finds the installation that can serve dataDir.
func programsFor(dataDir string) (programs, error) {
	major, err := clusterMajor(dataDir)
	if err != nil {
		return programs{}, err
	}
	return choosePrograms(installed(), major, dataDir, thisSystem())
}

func installed() []programs {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range packagedDirs {
		matches, _ := filepath.Glob(pattern) // It fails only for a bad pattern.
		dirs = append(dirs, matches...)
	}
	var found []programs
	seen := map[string]bool{}
	for _, dir := range dirs {
		initdb, err := filepath.EvalSymlinks(filepath.Join(dir, "initdb"))
		if err != nil || !filepath.IsAbs(initdb) || seen[initdb] {
			continue
		}
		seen[initdb] = true
		dir = filepath.Dir(initdb)
		version, err := exec.Command(filepath.Join(dir, "postgres"), "--version").Output()
		if major := parseMajor(string(version)); err == nil && major > 0 {
			found = append(found, programs{dir, major})
		}
	}
	return found
}

// choosePrograms picks the major that wrote the folder, or the newest for a new folder (major 0).
func choosePrograms(found []programs, major int, dataDir string, sys system) (programs, error) {
	var newest programs
	for _, candidate := range found {
		if candidate.major == major && major >= oldestMajor {
			return candidate, nil
		}
		if candidate.major > newest.major {
			newest = candidate
		}
	}
	switch {
	case major >= oldestMajor:
		return programs{}, fmt.Errorf("the data folder %s was written by Postgres %d, which is not installed, "+
			"and was left untouched: give another --data-dir to start afresh, or %s", dataDir, major, sys.installAdvice(major))
	case major > 0:
		return programs{}, fmt.Errorf("the data folder %s was written by Postgres %d and was left untouched, as Flakeline needs %d or later: "+
			"upgrade %s with pg_upgrade, or give another --data-dir to start afresh",
			dataDir, major, oldestMajor, filepath.Join(dataDir, folderName, clusterName))
	case newest.major == 0:
		return programs{}, fmt.Errorf("no Postgres server is installed: give --database-url, or %s", sys.installAdvice(0))
	case newest.major < oldestMajor:
		return programs{}, fmt.Errorf("the installed Postgres is %d, and Flakeline needs %d or later: give --database-url, or %s",
			newest.major, oldestMajor, sys.installAdvice(suggestedMajor))
	}
	return newest, nil
}

var firstNumber = regexp.MustCompile(`\d+`)

// parseMajor reads "15" or "postgres (PostgreSQL) 15.4 (Debian 15.4-1)". It gives 0 for anything else.
func parseMajor(version string) int {
	major, _ := strconv.Atoi(firstNumber.FindString(version))
	return major
}
