package actions

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/report"
)

// readArtifacts gives the reports in the artifacts that an execution uploaded.
func (r *runReader) readArtifacts(ctx context.Context, e execution) (reports []ci.Report, err error) {
	if r.refusedArtifacts >= maxRefusals {
		return nil, nil
	}
	if err := r.listArtifacts(ctx); err != nil {
		return nil, err
	}
	for _, artifact := range r.uploaded[e.ID] {
		found, err := r.readArtifact(ctx, artifact, resultOf(e.Job) == ci.Failure)
		if err != nil {
			return nil, err
		}
		reports = append(reports, slices.DeleteFunc(found, func(read ci.Report) bool { return r.isCopy(read, e) })...)
	}
	report.DropCopies(reports)
	return reports, nil
}

func (r *runReader) listArtifacts(ctx context.Context) error {
	if r.uploaded != nil {
		return nil
	}
	artifacts, err := r.client.Artifacts(ctx, r.repo.Name, r.entry.Run.ID)
	if err != nil && !github.IsMissing(err) && !r.isRefused(err) {
		return err
	}
	slices.SortStableFunc(artifacts, func(a, b github.Artifact) int { return a.Created.Compare(b.Created) })
	r.uploaded = map[int64][]github.Artifact{}
	for _, artifact := range artifacts {
		ofRunningAttempt := r.entry.Attempts < r.entry.Run.Attempt && !artifact.Created.Before(r.entry.Run.Started)
		if artifact.Expired || ofRunningAttempt || !r.options.Artifacts.Allows(artifact.Name) {
			continue
		}
		if i := uploaderOf(artifact, r.all); i >= 0 {
			r.uploaded[r.all[i].ID] = append(r.uploaded[r.all[i].ID], artifact)
		} else {
			r.noteOnce("The artifact %q of %s fits several jobs, so their logs are read instead. Put the job's name or matrix values in its name.", artifact.Name, r.workflow)
		}
	}
	return nil
}

func (r *runReader) readArtifact(ctx context.Context, artifact github.Artifact, failed bool) (reports []ci.Report, err error) {
	kind := artifactKind(r.workflow, artifact.Name)
	learnt := hint[artifactHint](r.Source, kind)
	if asked := len(r.options.Artifacts.Include) > 0; !asked && !learnt.worthDownload(artifact.Name, artifact.Size, artifact.Created, failed) {
		if artifact.Size > smallArtifact && !r.noted[kind] {
			r.noted[kind] = true
			r.env.Note(fmt.Sprintf("Large artifacts such as %q of %s are not downloaded. If they hold reports, name them with --artifact.", artifact.Name, r.workflow))
		}
		return nil, nil
	}
	err = r.client.Artifact(ctx, r.repo.Name, artifact.ID, func(content io.Reader) error {
		reports = nil
		return report.Walk(content, func(entry report.Entry) error {
			// An artifact can be a single file of any kind, unzipped.
			if entry.Path != "" || entry.File.Format != "" || !errors.Is(entry.Err, report.ErrNoReport) {
				read := entry.Report(artifact.Name)
				read.Version = fmt.Sprint("artifact ", artifact.ID)
				reports = append(reports, read)
			}
			return nil
		})
	})
	if github.IsMissing(err) || r.isRefused(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r.refusedArtifacts = 0
	if slices.ContainsFunc(reports, func(r ci.Report) bool { return r.Format != "" }) {
		learnt.Held = true
	} else {
		seen := learnt.emptyIn(failed)
		seen.Times, seen.Last = seen.Times+1, artifact.Created
	}
	// Damage in a bundle that never held a report has cost no result.
	if !learnt.Held && !reportWord.MatchString(artifact.Name) {
		reports = nil
	}
	return reports, r.setHint(ctx, kind, learnt)
}

// isRefused notes a refusal of artifacts, which a token that may read logs can meet.
func (s *Source) isRefused(err error) bool {
	if !github.IsForbidden(err) {
		return false
	}
	s.refusedArtifacts++
	s.noteOnce(`GitHub refuses artifacts, so their jobs' logs are read instead. A classic token needs the scope "repo" or "public_repo" for them.`)
	return true
}

// isCopy spots a report that a job uploaded twice, or that a later job gathered from earlier ones
// and uploaded again. Jobs that run side by side, and re-runs, may well write the same bytes.
func (r *runReader) isCopy(read ci.Report, e execution) bool {
	first, met := r.firstSeen[read.Hash]
	if len(read.Attempts) > 0 && met && (first.ID == e.ID || !sameJob(first, e) && !e.Started.Before(first.Completed)) {
		return true
	}
	r.firstSeen[read.Hash] = e
	return false
}

// sameJob is also true of two legs of one matrix.
func sameJob(a, b execution) bool {
	nameA, _, _ := strings.Cut(a.Name, " (")
	nameB, _, _ := strings.Cut(b.Name, " (")
	return nameA == nameB
}
