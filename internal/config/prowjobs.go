package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/plaintext"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

type prowJob struct {
	Name        string            `yaml:"name"`
	Annotations map[string]string `yaml:"annotations"`
}

type prowJobFile struct {
	Periodics []prowJob `yaml:"periodics"`
	// These are lists by repository, or plain lists in a repository's own .prow.yaml.
	Presubmits  yaml.Node `yaml:"presubmits"`
	Postsubmits yaml.Node `yaml:"postsubmits"`
}

// readProwJobs reads the annotations of the jobs in files and folders. One name can be defined once
// for each branch, and is then on the dashboards of all.
func readProwJobs(paths []string) ([]signal.Listing, error) {
	byName := map[string]signal.Listing{}
	for _, root := range paths {
		jobs, err := prowJobsUnder(root)
		if err == nil && len(jobs) == 0 {
			err = fmt.Errorf("%s defines no periodics, presubmits or postsubmits", root)
		}
		if err != nil {
			return nil, fmt.Errorf("prow_jobs: %w", err)
		}
		for _, job := range jobs {
			if boards := ci.BoardsOf(job.Annotations); boards != nil && job.Name != "" {
				boards.Dashboards = slices.Compact(slices.Sorted(slices.Values(append(boards.Dashboards, byName[job.Name].Dashboards...))))
				byName[job.Name] = signal.Listing{Job: job.Name, Boards: *boards, Declared: true}
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b signal.Listing) int { return strings.Compare(a.Job, b.Job) }), nil
}

func prowJobsUnder(root string) (jobs []prowJob, err error) {
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return nil, err
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		named, extension := path == root, strings.ToLower(filepath.Ext(path))
		if entry.IsDir() && !named && strings.HasPrefix(entry.Name(), ".") && entry.Name() != ".prow" {
			return fs.SkipDir
		}
		if entry.IsDir() || !named && (extension != ".yaml" && extension != ".yml" || strings.HasPrefix(entry.Name(), "._")) {
			return nil
		}
		text, err := plaintext.ReadFile(path)
		if err != nil {
			return err
		}
		found, err := parseProwJobs(text)
		if err != nil {
			return fmt.Errorf("%s: %w", path, oneLine(err))
		}
		jobs = append(jobs, found...)
		return nil
	})
	return jobs, err
}

func parseProwJobs(text string) (jobs []prowJob, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return jobs, nil
		} else if err != nil {
			return nil, err
		}
		var file prowJobFile
		if document.Content[0].Kind != yaml.MappingNode {
			continue
		}
		if err := document.Decode(&file); err != nil {
			return nil, err
		}
		jobs = append(jobs, file.Periodics...)
		for _, node := range []yaml.Node{file.Presubmits, file.Postsubmits} {
			var plain []prowJob
			var byRepo map[string][]prowJob
			if node.Kind == yaml.SequenceNode {
				err = node.Decode(&plain)
			} else if node.Kind != 0 {
				err = node.Decode(&byRepo)
			}
			if err != nil {
				return nil, err
			}
			for _, repo := range slices.Sorted(maps.Keys(byRepo)) {
				plain = append(plain, byRepo[repo]...)
			}
			jobs = append(jobs, plain...)
		}
	}
}
