package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func commitOf(id int64) string { return fmt.Sprintf("c%039x", id) }

func workflowPath(name string) string {
	return ".github/workflows/" + strings.ReplaceAll(strings.ToLower(name), " ", "-") + ".yml"
}

func (r *repo) runJSON(run *WorkflowRun) object {
	conclusion, started := run.outcome()
	var pulls []PullRequest
	for _, pull := range r.pulls {
		if pull.Fork == "" && run.Fork == "" && pull.Branch == run.Branch && pull.Closed.IsZero() {
			pulls = append(pulls, pull)
		}
	}
	headID := r.id
	if run.Fork != "" {
		headID = idOf(run.Fork)
	}
	return linked(concluded(conclusion, object{
		"id": run.ID, "name": cmp.Or(run.RunName, run.Workflow), "workflow_id": idOf(run.Workflow), "path": workflowPath(run.Workflow),
		"event": run.Event, "head_branch": run.Branch, "head_sha": run.Commit, "run_attempt": len(run.attempts),
		"created_at": run.Created, "run_started_at": started, "html_url": fmt.Sprintf("%s/actions/runs/%d", r.webURL(), run.ID),
		"head_repository": r.namedJSON(headID, cmp.Or(run.Fork, r.name)), "repository": r.namedJSON(r.id, r.name), "pull_requests": renderAll(pulls, r.pullJSON),
		"run_number": slices.Index(r.runs, run) + 1, "display_title": run.Workflow, "updated_at": started, "head_commit": nil,
	}), r.address("/actions/runs/", run.ID), "jobs logs check_suite cancel rerun artifacts workflow")
}

func (r *repo) jobJSON(run *WorkflowRun, attempt int, job Job) object {
	ended := job.started.Add(job.Takes)
	fields := concluded(job.Conclusion, object{
		"id": job.id, "run_id": run.ID, "run_attempt": attempt, "name": job.Name, "runner_name": orNull(job.Runner),
		"started_at": job.started, "completed_at": ended, "html_url": fmt.Sprintf("%s/actions/runs/%d/job/%d", r.webURL(), run.ID, job.id),
		"head_sha": run.Commit, "head_branch": run.Branch, "workflow_name": run.Workflow, "created_at": job.started, "labels": []string{"ubuntu-latest"},
		"steps": []object{
			concluded(job.Conclusion, object{"number": 1, "name": cmp.Or(job.FailingStep, "Run tests"), "started_at": job.started, "completed_at": ended.Add(-uploadTakes)}),
			concluded("success", object{"number": 2, "name": "Upload results", "started_at": ended.Add(-uploadTakes), "completed_at": ended}),
		},
	})
	if job.NoRunner || job.CheckRun {
		fields["steps"] = []object{}
	}
	if job.CheckRun {
		fields["labels"] = []string{}
	}
	if job.Conclusion == Running {
		fields["completed_at"] = nil
	}
	return with(linked(fields, r.address("/actions/jobs/", job.id), "run check_run"), nil, "runner_id runner_group_id runner_group_name")
}

func concluded(conclusion string, fields object) object {
	fields["status"], fields["conclusion"] = "completed", conclusion
	if conclusion == Running {
		fields["status"], fields["conclusion"] = Running, nil
	}
	return fields
}
