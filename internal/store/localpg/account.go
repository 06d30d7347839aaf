package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// account is who Postgres runs as. It refuses to run as root.
type account struct{ uid, gid int }

func ownerOf(info fs.FileInfo) account {
	stat := info.Sys().(*syscall.Stat_t)
	return account{int(stat.Uid), int(stat.Gid)}
}

// account is ourselves or, for root, whoever owns the cluster already, else postgres or nobody.
func (f *folder) account() (account, error) {
	if !isRoot() {
		return account{os.Geteuid(), os.Getegid()}, nil
	}
	if info, err := f.root.Stat(clusterName); err == nil && ownerOf(info).uid != 0 {
		return ownerOf(info), nil
	}
	uid, gid, err := OrdinaryAccount()
	return account{uid, gid}, err
}

// OrdinaryAccount is the account that root runs a new Postgres as.
func OrdinaryAccount() (uid, gid int, err error) {
	for _, name := range []string{"postgres", "nobody"} {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.Atoi(found.Uid)
		gid, gidErr := strconv.Atoi(found.Gid)
		if uidErr == nil && gidErr == nil && uid != 0 {
			return uid, gid, nil
		}
	}
	return 0, 0, errors.New("there is no postgres or nobody account to run Postgres as, and it refuses root: " +
		"run as an ordinary user, or give --database-url")
}

func (a account) credential() *syscall.Credential {
	if !isRoot() {
		return nil
	}
	return &syscall.Credential{Uid: uint32(a.uid), Gid: uint32(a.gid)}
}

// handOver makes a cluster fit for owner, also after a copy that lost its owner or mode.
func (f *folder) handOver(cluster string, owner account) error {
	info, err := f.root.Stat(cluster)
	if err != nil {
		return err
	}
	if isRoot() && ownerOf(info).uid != owner.uid {
		err := fs.WalkDir(f.root.FS(), cluster, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || path == cluster {
				return err
			}
			return f.root.Lchown(path, owner.uid, owner.gid)
		})
		if err != nil {
			return err
		}
		// The top comes last, so that an interrupted hand-over is done again.
		if err := f.root.Lchown(cluster, owner.uid, owner.gid); err != nil {
			return err
		}
	}
	return f.root.Chmod(cluster, 0o700)
}

// pathFor is how a child that runs as owner names the folder. Root's folders are often closed
// to others, so the child goes through a descriptor, which needs no right to the folders above.
func (f *folder) pathFor(owner account) (string, error) {
	if !isRoot() {
		return f.path, nil
	}
	info, err := f.root.Stat(".")
	if err != nil {
		return "", err
	}
	if ownerOf(info).uid != owner.uid && info.Mode().Perm()&0o011 != 0o011 {
		if err := f.root.Chmod(".", 0o711); err != nil { // The umask took it from the folder that we made.
			return "", err
		}
	}
	if _, err := os.Stat("/proc/self/fd"); err == nil && runtime.GOOS == "linux" {
		return "/proc/self/fd/" + strconv.Itoa(folderDescriptor), nil
	}
	probe := exec.Command("/bin/sh", "-c", `cd "$0"`, f.path)
	probe.SysProcAttr = &syscall.SysProcAttr{Credential: owner.credential()}
	if probe.Run() != nil {
		return "", fmt.Errorf("as root, Postgres runs as user %d, who may not enter %s: "+
			"run as an ordinary user, or give a --data-dir that others may pass through", owner.uid, filepath.Dir(f.path))
	}
	return f.path, nil
}
