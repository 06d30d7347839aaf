package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const (
	// folderName is our part of the data folder. The names below are inside it.
	folderName  = "postgres"
	clusterName = "data"
	// draftName is where initdb works, so that a cluster under clusterName is always whole.
	draftName = "data.new"
	logName   = "postgres.log"

	// maxLogSize is plenty to explain a failure. A longer log is set aside at the next start.
	maxLogSize = 1 << 20
)

// folder is our part of a data folder. It is held open, so that a user never
// mistakes a new folder at the same path for its own.
type folder struct {
	// dataDir is as the user gave it, for messages.
	dataDir   string
	path      string
	root      *os.Root
	socketDir string
}

func openFolder(dataDir string) (*folder, error) {
	path, err := filepath.Abs(filepath.Join(dataDir, folderName))
	if err != nil {
		return nil, err
	}
	mode := fs.FileMode(0o700)
	if isRoot() {
		mode = 0o711 // Postgres runs as another account, which has to pass through.
	}
	if err := os.MkdirAll(path, mode); err != nil {
		return nil, err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	return &folder{dataDir: dataDir, path: path, root: root, socketDir: socketDirFor(path, info)}, nil
}

func (f *folder) openLock(name string) (lock, error) {
	file, err := f.root.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
	return lock{file}, err
}

func (f *folder) openLog() (*os.File, error) {
	if info, err := f.root.Stat(logName); err == nil && info.Size() > maxLogSize {
		if err := f.root.Rename(logName, logName+".old"); err != nil {
			return nil, err
		}
	}
	return f.root.OpenFile(logName, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// clusterMajor is the Postgres major that wrote dataDir, or 0 if it holds no database yet.
func clusterMajor(dataDir string) (int, error) {
	for _, dir := range []string{dataDir, filepath.Join(dataDir, folderName)} {
		if _, err := os.Stat(filepath.Join(dir, "PG_VERSION")); err == nil {
			return 0, fmt.Errorf("%s belongs to another Postgres server and was left untouched: "+
				"give --database-url to use that server, or another --data-dir", dir)
		}
	}
	cluster := filepath.Join(dataDir, folderName, clusterName)
	entries, err := os.ReadDir(cluster)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return 0, fmt.Errorf("cannot use the data folder %s: a file is in the way of %s", dataDir, cluster)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return 0, fmt.Errorf("cannot use the data folder %s: %w", dataDir, err)
	case len(entries) == 0:
		return 0, nil
	}
	version, err := os.ReadFile(filepath.Join(cluster, "PG_VERSION"))
	major := parseMajor(string(version))
	if err != nil || major == 0 {
		return 0, fmt.Errorf("%s has no readable PG_VERSION and was left untouched: "+
			"restore it from a backup, or give another --data-dir", cluster)
	}
	return major, nil
}
