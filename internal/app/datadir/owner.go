package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/flakeline/flakeline/internal/auth"
)

// OwnerTokenFile is where a data folder keeps its owner's token.
func OwnerTokenFile(dir string) string { return filepath.Join(dir, "owner-token") }

// OwnerToken reads the token that is admin of every project on the folder's servers.
func OwnerToken(dir string) (string, error) {
	content, err := os.ReadFile(OwnerTokenFile(dir))
	token := strings.TrimSpace(string(content))
	if err == nil && token == "" {
		err = fmt.Errorf("%s is empty: delete it, and the next start makes a new token", OwnerTokenFile(dir))
	}
	return token, err
}

// EnsureOwnerToken makes the token if there is none, and keeps its file private.
func EnsureOwnerToken(dir string) (string, error) {
	err := os.Chmod(OwnerTokenFile(dir), 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		err = createOwnerToken(dir)
	}
	if err != nil {
		return "", err
	}
	return OwnerToken(dir)
}

// createOwnerToken links a whole file into place, so that servers that start together agree on one token.
func createOwnerToken(dir string) error {
	// Under root, the private Postgres runs as another account, which has to pass through.
	if err := os.MkdirAll(dir, 0o711); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, ".owner-token-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.WriteString(auth.NewToken() + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), OwnerTokenFile(dir)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
