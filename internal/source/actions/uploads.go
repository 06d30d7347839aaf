package actions

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/github"
)

// withoutUploaded leaves out the executions whose results are in an uploaded run that is not simply theirs: one with
// another name, or of several legs. One whose failure that run may lack is kept for its job-level failure.
func (r *runReader) withoutUploaded(ctx context.Context, wanted []wantedExecution) ([]wantedExecution, error) {
	uploads, err := r.memory.UploadedRuns(ctx, r.repo.Name, strconv.FormatInt(r.entry.Run.ID, 10))
	if err != nil {
		return nil, err
	}
	// showsFailure has the executions that an upload holds, by id.
	showsFailure := map[int64]bool{}
	for _, upload := range uploads {
		senders := sendersOf(upload, uploads, r.workflow, r.all)
		if len(senders) == 0 {
			r.noteOnce("The upload named %q fits no single job of %s, so its tests may count twice. Give it a token that may read Actions.", upload.Job, r.workflow)
		}
		for _, e := range senders {
			if len(senders) > 1 || upload.Job != github.JobName(r.workflow, e.label) {
				showsFailure[e.ID] = upload.Result == ci.Failure && upload.Shards >= len(senders)
			}
		}
	}
	var left []wantedExecution
	for _, w := range wanted {
		shown, uploaded := showsFailure[w.ID]
		if w.earlier.Uploaded = w.earlier.Uploaded || uploaded; !uploaded || resultOf(w.Job) == ci.Failure && !shown {
			left = append(left, w)
		}
	}
	return left, nil
}

// sendersOf gives the executions that an uploaded run came from. With several shards, those are all the legs of a matrix.
func sendersOf(upload sourcestate.UploadedRun, uploads []sourcestate.UploadedRun, workflow string, all []execution) []execution {
	names := func(u sourcestate.UploadedRun, e execution) bool {
		return u.Try == e.try && u.Job == github.JobName(workflow, e.label)
	}
	links := func(u sourcestate.UploadedRun, e execution) bool {
		return strings.HasSuffix(u.URL, fmt.Sprint("/job/", e.ID))
	}
	// A job that sent another run sent this one only if the link says so.
	free := keep(all, func(e execution) bool {
		return e.try == upload.Try && !slices.ContainsFunc(uploads, func(other sourcestate.UploadedRun) bool {
			return other.Job != upload.Job && (names(other, e) || links(other, e))
		})
	})
	senders := keep(all, func(e execution) bool { return links(upload, e) })
	if len(senders) == 0 {
		senders = keep(all, func(e execution) bool { return names(upload, e) })
	}
	if len(senders) == 0 {
		senders = sendersByTime(upload, free)
	}
	switch {
	case len(senders) == 0, slices.ContainsFunc(senders, func(e execution) bool { return !sameJob(e, senders[0]) }):
		return nil
	case upload.Shards > 1:
		if legs := keep(free, func(e execution) bool { return sameJob(e, senders[0]) }); len(legs) > 1 && !isOneLeg(upload, senders[0]) {
			return legs
		}
	}
	if len(senders) > 1 {
		return nil
	}
	return senders
}

// sendersByTime were running when the upload came. Of several, it prefers those that ran Flakeline then, and those with its matrix values.
func sendersByTime(upload sourcestate.UploadedRun, all []execution) []execution {
	running := keep(all, func(e execution) bool { return within(upload.Started, e.Started, e.Completed) })
	for _, fits := range []func(execution) bool{
		func(e execution) bool {
			return slices.ContainsFunc(e.Steps, func(step github.Step) bool {
				return strings.Contains(strings.ToLower(step.Name), "flakeline") && within(upload.Started, step.Started, step.Completed)
			})
		},
		func(e execution) bool { return isOneLeg(upload, e) },
	} {
		if fitting := keep(running, fits); len(fitting) > 0 {
			running = fitting
		}
	}
	return running
}

// isOneLeg reports whether the upload's name ends in the execution's matrix values.
func isOneLeg(upload sourcestate.UploadedRun, e execution) bool {
	_, values, isLeg := strings.Cut(e.Name, " (")
	return isLeg && strings.HasSuffix(upload.Job, " ("+values)
}

func keep(all []execution, wanted func(execution) bool) []execution {
	return slices.DeleteFunc(slices.Clone(all), func(e execution) bool { return !wanted(e) })
}
