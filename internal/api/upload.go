package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/semaphore"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
)

// Uploaded acknowledges an upload, once it is stored.
type Uploaded struct {
	Project string         `json:"project"`
	Run     Run            `json:"run" doc:"The whole run, with what other uploads brought."`
	Changed bool           `json:"changed" doc:"False for a repeated upload."`
	Files   []UploadedFile `json:"files" nullable:"false"`
}

// UploadedFile is a file of an upload, or a report in one of its archives.
type UploadedFile struct {
	Path     string   `json:"path"`
	Format   *string  `json:"format"`
	Passed   int      `json:"passed"`
	Failed   int      `json:"failed"`
	Skipped  int      `json:"skipped"`
	Warnings []string `json:"warnings" nullable:"false"`
	Problem  *string  `json:"problem" doc:"Why it, or the rest of it, could not be read."`
	Ignored  bool     `json:"ignored" doc:"It is no report, and the run is as complete without it."`
}

type uploadRequest struct {
	InProject
	Job           string    `query:"job" required:"true" maxLength:"500"`
	Build         string    `query:"build" required:"true" maxLength:"200" doc:"Unique within its job."`
	Attempt       int       `query:"attempt" default:"1" minimum:"1" maximum:"10000" doc:"A re-run that keeps its build id is a run of its own."`
	Shard         string    `query:"shard" maxLength:"500" doc:"Which of the job's parallel parts this is."`
	ShardAttempt  int64     `query:"shard_attempt" minimum:"0" doc:"Any number that grows with each retry of this shard within the run. The latest retry decides the shard's result."`
	Leg           string    `query:"leg" maxLength:"500" doc:"Where the tests ran, such as a pipeline's stage, or * if it may be any leg of a matrix. A pass in one leg is no flake of a failure in another. With shard_attempt, the retries of a build's several legs join one run."`
	Runner        string    `query:"runner" maxLength:"500" doc:"The name of the machine that ran the tests."`
	Platform      string    `query:"platform" maxLength:"500" doc:"Its system and processor, such as linux/arm64."`
	Kind          ci.Kind   `query:"kind" enum:"periodic,postsubmit,presubmit,batch" doc:"The default is presubmit with a pull request, and else postsubmit."`
	Repo          string    `query:"repo" doc:"OWNER/REPO, or GROUP/SUBGROUP/REPO. Two repositories' jobs of one name are two jobs."`
	RepoURL       string    `query:"repo_url" maxLength:"2000" doc:"The repository's page or git remote, for links to its commits. Its path must be that of repo."`
	Prow          bool      `query:"prow" doc:"It is a Prow job, which is one job whatever repositories it tests."`
	Branch        string    `query:"branch" maxLength:"500" doc:"For a pull request, its base. Write a tag as refs/tags/NAME."`
	HeadBranch    string    `query:"head_branch" maxLength:"500" doc:"A pull request's own branch. Write a fork's as OWNER:BRANCH."`
	DefaultBranch string    `query:"default_branch" maxLength:"500" doc:"The repository's default branch."`
	Commit        string    `query:"commit" maxLength:"200" doc:"For a pull request, its base."`
	Pull          []string  `query:"pull" maxItems:"100" doc:"NUMBER, or NUMBER:COMMIT with the commit that was tested. A batch lists several."`
	Started       time.Time `query:"started" doc:"The default is the time of the run's first upload. A time in the future is replaced."`
	Finished      time.Time `query:"finished" doc:"When the job ended. Without it the run has no duration, as reports may be sent long after."`
	Result        string    `query:"result" enum:"success,failure,aborted,cancelled" doc:"How the job has gone, where its reports cannot tell. cancelled is stored as aborted. Unless it is success, the body needs no report."`
	URL           string    `query:"url" maxLength:"2000" doc:"The CI's own page for the build."`
	Name          string    `query:"name" default:"report" maxLength:"500" doc:"The file's name, unless the body is multipart."`

	ExitCode string `query:"exit_code" pattern:"^-?[0-9]{1,10}$" doc:"The test command's own exit status. 0 settles a doubt about retries, and one that no failure in these reports explains fails the run."`

	body uploadBody
}

// Resolve keeps the body as a stream, which the library would read whole.
func (in *uploadRequest) Resolve(ctx huma.Context) []error {
	length, _ := strconv.ParseInt(ctx.Header("Content-Length"), 10, 64) // It is missing from a chunked body.
	in.body = uploadBody{content: ctx.BodyReader(), length: length, name: in.Name,
		contentType: ctx.Header("Content-Type"), encoding: ctx.Header("Content-Encoding")}
	return nil
}

func (s *server) addUploads() {
	file := &huma.Schema{Type: huma.TypeString, Format: "binary"}
	form := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{"file": {Type: huma.TypeArray, Items: file}}}
	operation := huma.Operation{
		Method: http.MethodPost, Path: prefix + "/projects/{project}/uploads", OperationID: "upload-reports", Summary: "Add reports to a run",
		Description: "The body is a report or an archive of them, or a form with several. The run and the project are created if need be. " +
			"Sending the same again changes nothing.",
	}
	huma.Register(s.api, operation, func(ctx context.Context, in *uploadRequest) (*reply[Uploaded], error) {
		uploaded, err := s.upload(ctx, in)
		if err != nil {
			return nil, s.problem(ctx, operation.OperationID, err)
		}
		return &reply[Uploaded]{uploaded}, nil
	})
	// Only the description gets a body: the library would read one that it knows of.
	item := s.api.OpenAPI().Paths[operation.Path]
	item.Post = new(*item.Post)
	item.Post.RequestBody = &huma.RequestBody{Required: true,
		Content: map[string]*huma.MediaType{"application/octet-stream": {Schema: file}, "multipart/form-data": {Schema: form}}}
}

func (s *server) upload(ctx context.Context, in *uploadRequest) (Uploaded, error) {
	run, err := in.run(time.Now())
	if err != nil {
		return Uploaded{}, err
	}
	project, err := s.uploadProject(ctx, in.Project)
	if err != nil {
		return Uploaded{}, err
	}
	received, err := s.uploads.receive(ctx, cmp.Or(project.Name, in.Project))
	if err != nil {
		return Uploaded{}, err
	}
	defer received()
	status, statusErr := strconv.Atoi(in.ExitCode)
	in.body.mayLackReports = run.Result.EndedBadly() || status != 0
	reports, files, err := in.body.read(defaultUploadLimits)
	if err != nil {
		return Uploaded{}, err
	}
	stored, err := s.uploads.store(ctx)
	if err != nil {
		return Uploaded{}, err
	}
	defer stored()
	// Only now, so that a refused upload leaves nothing behind.
	if project.ID == 0 {
		if project, err = s.store.EnsureProject(ctx, in.Project); err != nil {
			return Uploaded{}, err
		}
	}
	// A job that is cancelled while it waits for the answer has sent its results all the same.
	ctx = context.WithoutCancel(ctx)
	sent := upload.Upload{Run: run, Shard: in.Shard, Leg: in.Leg, ShardAttempt: in.ShardAttempt, Reports: reports}
	if statusErr == nil {
		sent.Exited(status)
	}
	id, changed, err := s.writers.save(ctx, project.ID, sent)
	if err != nil {
		return Uploaded{}, err
	}
	if changed && s.options.Changed != nil {
		s.options.Changed(ctx, project)
	}
	whole, err := historydb.GetRun(ctx, s.store, project.ID, id)
	return Uploaded{Project: project.Name, Run: runOf(whole), Changed: changed, Files: files}, err
}

// uploadProject is zero for a project that is still to be created.
func (s *server) uploadProject(ctx context.Context, name string) (store.Project, error) {
	if err := config.CheckProjectName(name); err != nil {
		return store.Project{}, invalid("path.project", nil, err.Error())
	}
	project, err := s.project(ctx, name, auth.Needs(auth.Upload))
	refusal, worded := errors.AsType[huma.StatusError](err)
	switch {
	case worded && refusal.GetStatus() == http.StatusNotFound:
		return store.Project{}, nil
	case project.Simulated:
		return project, huma.Error409Conflict(fmt.Sprintf("project %s holds the simulated demo: upload to another, with --project", project.Name))
	}
	return project, err
}

func (in *uploadRequest) run(now time.Time) (ci.Run, error) {
	run := ci.Run{Job: strings.TrimSpace(in.Job), Build: strings.TrimSpace(in.Build), Try: in.Attempt, Kind: in.Kind, Repo: in.Repo, RepoURL: in.RepoURL, Prow: in.Prow,
		Branch: strings.TrimPrefix(in.Branch, "refs/heads/"), Commit: in.Commit, Started: in.Started, Finished: in.Finished, Result: ci.StatedResult(in.Result), URL: in.URL,
		HeadBranch: strings.TrimPrefix(in.HeadBranch, "refs/heads/"), DefaultBranch: strings.TrimPrefix(in.DefaultBranch, "refs/heads/")}
	run.Build, run.Machine = storedBuild(run.Job, run.Build), ci.Machine{Runner: strings.TrimSpace(in.Runner), Platform: strings.TrimSpace(in.Platform)}
	for _, pull := range in.Pull {
		digits, head, _ := strings.Cut(pull, ":")
		number, err := strconv.ParseInt(digits, 10, 32)
		if err != nil || number < 1 {
			return run, invalid("query.pull", pull, "write it as NUMBER or NUMBER:COMMIT")
		}
		run.Pulls = append(run.Pulls, ci.Pull{Number: int(number), Head: head})
	}
	switch badURL := config.CheckWebAddress("it", in.URL); {
	case run.Job == "":
		return run, invalid("query.job", in.Job, "it is blank")
	case run.Build == "":
		return run, invalid("query.build", in.Build, "it is blank")
	case in.Repo != "" && !ci.IsRepoPath(in.Repo):
		return run, invalid("query.repo", in.Repo, "write it as OWNER/REPO")
	case badURL != nil:
		return run, invalid("query.url", nil, badURL.Error())
	case !in.Finished.IsZero() && in.Finished.Before(in.Started) && in.Started.Before(now):
		return run, invalid("query.finished", in.Finished, "it is before the start")
	}
	return run, nil
}

// An entry of a Postgres index holds about 2,700 bytes. A job's repository may take 500 of them.
const maxJobAndBuildBytes = 2170

// storedBuild shortens a build's id where it would not fit beside its job's name, which takes hundreds of characters
// of three or four bytes each. A hash of the whole keeps two such ids apart.
func storedBuild(job, build string) string {
	room := maxJobAndBuildBytes - len(job)
	if len(build) <= room {
		return build
	}
	hash := sha256.Sum256([]byte(build))
	mark := fmt.Sprintf("…%x", hash[:8])
	if room < len(mark) {
		return build
	}
	return strings.ToValidUTF8(build[:room-len(mark)], "") + mark
}

const (
	// An upload holds its parsed reports in memory, and a connection to the database while it is stored.
	maxUploads        = 16
	longestUploadWait = 30 * time.Second
)

// uploadSlots bound the uploads under way. A sender sets the pace of receiving, so each project has its own slots for that.
type uploadSlots struct {
	// receiving has a *semaphore.Weighted by a project's name.
	receiving sync.Map
	storing   *semaphore.Weighted
}

func newUploadSlots() *uploadSlots { return &uploadSlots{storing: semaphore.NewWeighted(maxUploads)} }

func (u *uploadSlots) receive(ctx context.Context, project string) (release func(), err error) {
	slots, _ := u.receiving.LoadOrStore(project, semaphore.NewWeighted(maxUploads))
	return takeSlot(ctx, slots.(*semaphore.Weighted))
}

func (u *uploadSlots) store(ctx context.Context) (release func(), err error) {
	return takeSlot(ctx, u.storing)
}

func takeSlot(ctx context.Context, slots *semaphore.Weighted) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, longestUploadWait)
	defer cancel()
	if slots.Acquire(ctx, 1) != nil {
		return nil, unavailable("the server is busy with other uploads; try again soon")
	}
	return func() { slots.Release(1) }, nil
}
