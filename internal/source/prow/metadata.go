package prow

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// metadata is what a build says of itself. A file that is missing leaves its part zero.
type metadata struct {
	started  started
	finished finished
	job      prowJob
	// custom is the job's own metadata.json.
	custom map[string]scalar
}

// versions are the fields that have named the tested code over the years.
type versions struct {
	RepoCommit  scalar `json:"repo-commit"`
	RepoVersion scalar `json:"repo-version"`
	JobVersion  scalar `json:"job-version"`
	Version     scalar `json:"version"`
}

type started struct {
	versions
	Timestamp scalar            `json:"timestamp"`
	Node      scalar            `json:"node"`
	Pull      scalar            `json:"pull"`
	Repos     map[string]scalar `json:"repos"`
}

type finished struct {
	versions
	Timestamp scalar            `json:"timestamp"`
	Passed    scalar            `json:"passed"`
	Result    scalar            `json:"result"`
	Revision  scalar            `json:"revision"`
	Metadata  map[string]scalar `json:"metadata"`
}

type prowJob struct {
	Metadata struct {
		Annotations map[string]scalar `json:"annotations"`
		Labels      map[string]scalar `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		Type      scalar `json:"type"`
		Job       scalar `json:"job"`
		Refs      *refs  `json:"refs"`
		ExtraRefs []refs `json:"extra_refs"`
		Pod       struct {
			Containers []struct {
				Command []string `json:"command"`
				Args    []string `json:"args"`
			} `json:"containers"`
		} `json:"pod_spec"`
		// Decoration's Timeout is such as "36h0m0s".
		Decoration struct {
			Timeout scalar `json:"timeout"`
		} `json:"decoration_config"`
	} `json:"spec"`
	Status struct {
		StartTime      scalar `json:"startTime"`
		CompletionTime scalar `json:"completionTime"`
		State          scalar `json:"state"`
		Description    scalar `json:"description"`
		URL            scalar `json:"url"`
		BuildID        scalar `json:"build_id"`
	} `json:"status"`
}

type refs struct {
	Org      scalar `json:"org"`
	Repo     scalar `json:"repo"`
	Link     scalar `json:"repo_link"`
	CloneURI scalar `json:"clone_uri"`
	BaseRef  scalar `json:"base_ref"`
	BaseSHA  scalar `json:"base_sha"`
	// Auxiliary is true of a repository that only helps with the test.
	Auxiliary scalar `json:"auxiliary"`
	Pulls     []struct {
		Number  scalar `json:"number"`
		SHA     scalar `json:"sha"`
		HeadRef scalar `json:"head_ref"`
	} `json:"pulls"`
}

// scalar is a JSON string, number or boolean as clean text, since scripts write one for another. Anything else is empty.
type scalar string

func (s *scalar) UnmarshalJSON(raw []byte) error {
	text := string(raw)
	switch raw[0] {
	case '{', '[', 'n':
		return nil
	case '"':
		if err := json.Unmarshal(raw, &text); err != nil {
			return err
		}
	}
	*s = scalar(report.CleanName(text))
	return nil
}

// Epoch seconds lie between these, the years 2001 and 5138. More than that is milliseconds, or finer.
const minEpoch, maxEpoch = 1e9, 1e11

// time reads an epoch or RFC 3339, or gives zero.
func (s scalar) time() time.Time {
	epoch, err := strconv.ParseFloat(string(s), 64)
	if err != nil {
		if at, err := time.Parse(time.RFC3339, string(s)); err == nil && at.Unix() >= minEpoch {
			return at.UTC()
		}
		return time.Time{}
	}
	for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
		if seconds := epoch / perSecond; seconds >= minEpoch && seconds < maxEpoch {
			return time.Unix(int64(seconds), 0).UTC()
		}
	}
	return time.Time{}
}

// readMetadata reads the metadata among a build's files. A corrupt file gives a report with a Problem.
func (s *tree) readMetadata(ctx context.Context, dir string, files []blob.Object) (metadata, []ci.Report, error) {
	var m metadata
	var problems []ci.Report
	parts := map[string]any{startedFile: &m.started, finishedFile: &m.finished, prowJobFile: &m.job}
	for _, file := range files {
		if !isMetadata(file) {
			continue
		}
		problem, err := readJSON(ctx, s.store, blob.Join(dir, file.Name), parts[strings.TrimSuffix(file.Name, ".gz")])
		switch {
		case errors.Is(err, fs.ErrPermission):
			problems = append(problems, blob.Denied(file))
		case err != nil:
			return metadata{}, nil, err
		case problem != "":
			problems = append(problems, ci.Report{Path: file.Name, Version: file.Version, Problem: problem})
		}
	}
	if at := slices.IndexFunc(files, isCustomMetadata); at >= 0 && m.statedVersion() == "" {
		file := files[at]
		problem, err := readJSON(ctx, s.store, blob.Join(dir, file.Name), &m.custom)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return metadata{}, nil, err
		}
		// Any tool may write a file of that name, so one that makes no sense leaves the run complete.
		if problem != "" {
			problems = append(problems, ci.Report{Path: file.Name, Version: file.Version, Warnings: []string{"No tested version was read from it: " + problem + "."}})
		}
	}
	return m, problems, nil
}

// maxMetadata is ten times what Kubernetes allows a ProwJob.
const maxMetadata = 16 << 20

// readJSON fills into from a file. A problem is the fault of the file's content.
func readJSON(ctx context.Context, store blob.Store, path string, into any) (problem string, err error) {
	content, err := store.Open(ctx, path)
	if err != nil {
		return "", err
	}
	defer content.Close()
	raw, err := io.ReadAll(io.LimitReader(report.Unpack(content), maxMetadata+1))
	var damage *report.CorruptError
	switch {
	case errors.As(err, &damage):
		return damage.Cause, nil
	case err != nil:
		return "", err
	case len(raw) > maxMetadata:
		return fmt.Sprintf("the file is larger than the limit of %d MiB", maxMetadata>>20), nil
	case len(bytes.TrimSpace(raw)) == 0:
		return "the file is empty", nil
	}
	var syntax *json.SyntaxError
	var shape *json.UnmarshalTypeError
	switch err := json.Unmarshal(raw, into); {
	case errors.As(err, &syntax):
		return report.CleanName(fmt.Sprintf("byte %d: not valid JSON: %v", syntax.Offset, err)), nil
	case errors.As(err, &shape) && shape.Field == "":
		return "not a JSON object", nil
	}
	// A single field of an odd shape is merely unknown: the others have been filled.
	return "", nil
}
