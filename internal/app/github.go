package app

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/flakeline/flakeline/internal/github"
)

// appKeyVariable holds the key itself. It has no flag, since a command line is public.
const appKeyVariable = "FLAKELINE_GITHUB_APP_KEY"

// githubApp is nil unless the flags describe one.
func (f Flags) githubApp() (*github.App, error) {
	// Some stores of secrets keep a value on one line.
	key := []byte(strings.ReplaceAll(strings.TrimSpace(os.Getenv(appKeyVariable)), `\n`, "\n"))
	if f.GitHubAppKeyFile != "" {
		var err error
		if key, err = os.ReadFile(f.GitHubAppKeyFile); err != nil {
			if strings.Contains(f.GitHubAppKeyFile, "PRIVATE KEY") {
				return nil, errors.New("--github-app-key-file names a file: the key itself goes in " + appKeyVariable)
			}
			return nil, fmt.Errorf("--github-app-key-file: %w", err)
		}
	}
	switch {
	case f.GitHubAppID == 0 && len(key) == 0 && f.GitHubAppInstallation == 0:
		return nil, nil
	case f.GitHubAppID <= 0:
		return nil, errors.New("a GitHub App needs --github-app-id")
	case len(key) == 0:
		return nil, errors.New("a GitHub App needs its private key: give --github-app-key-file, or set " + appKeyVariable)
	}
	return &github.App{ID: f.GitHubAppID, Key: key, Installation: f.GitHubAppInstallation}, nil
}
