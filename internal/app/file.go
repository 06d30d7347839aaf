package app

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/pipeline"
)

// addFile has the project read a file that holds no runs. A later mention of it replaces an earlier one.
func addFile(project *pipeline.Project, kind *pipeline.FileKind, s config.Source) error {
	if s.FileRepo != "" && !ci.IsRepoName(s.FileRepo) {
		return fmt.Errorf("%s: its repo %q is not OWNER/REPO", s.Location, s.FileRepo)
	}
	location, err := filepath.Abs(s.Location)
	project.Files = append(slices.DeleteFunc(project.Files, func(f pipeline.FileSource) bool { return f.Location == location }),
		pipeline.FileSource{Location: location, Repo: s.FileRepo, Version: strings.TrimSpace(s.FileVersion), Kind: kind})
	return err
}
