package rundb

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/identity"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// Mainlines returns the project's mainlines. If they are out of date, it first chooses them again and sorts the runs.
func Mainlines(ctx context.Context, s *store.Store, projectID int32) (mainline.Set, error) {
	set, err := store.ReadSetting[mainline.Set](ctx, s, projectID, store.MainlinesSetting)
	if err != nil || set.Version == mainline.Version {
		return set, err
	}
	err = s.ChangeResults(ctx, projectID, func(tx pgx.Tx) (err error) {
		set, err = currentMainlines(ctx, tx, projectID)
		return err
	})
	return set, err
}

// SetMainlinePatterns replaces the globs of the further mainlines that the config lists, and sorts the runs. Analysis must follow.
func SetMainlinePatterns(ctx context.Context, s *store.Store, projectID int32, patterns []string) error {
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		stored, err := store.ReadSetting[[]string](ctx, tx, projectID, store.MainlinePatternsSetting)
		if err != nil || slices.Equal(stored, patterns) {
			return err
		}
		if err := store.WriteSetting(ctx, tx, projectID, store.MainlinePatternsSetting, patterns); err != nil {
			return err
		}
		_, err = SortProject(ctx, tx, projectID)
		return err
	})
}

// currentMainlines is Mainlines for one who holds the project's results.
func currentMainlines(ctx context.Context, tx pgx.Tx, projectID int32) (mainline.Set, error) {
	set, err := store.ReadSetting[mainline.Set](ctx, tx, projectID, store.MainlinesSetting)
	if err != nil || set.Version == mainline.Version {
		return set, err
	}
	return SortProject(ctx, tx, projectID)
}

// SetDefaultBranch stores what GitHub says of a repository, and sorts the runs if that is new.
func SetDefaultBranch(ctx context.Context, s *store.Store, projectID int32, repo ci.Repo) error {
	const differs = ` WHERE project_id = $1 AND github_id = $2 AND default_branch <> $3`
	args := []any{projectID, repo.ID, store.Storable(repo.DefaultBranch)}
	var isNew bool
	if err := s.QueryRow(ctx, `SELECT EXISTS (SELECT FROM repos`+differs+`)`, args...).Scan(&isNew); err != nil || !isNew {
		return err
	}
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE repos SET default_branch = $3`+differs, args...)
		if err == nil {
			_, err = SortProject(ctx, tx, projectID)
		}
		return err
	})
}

// mainlineFacts are those that do not come from runs.
func mainlineFacts(ctx context.Context, db store.Querier, projectID int32) (facts mainline.Facts, err error) {
	if facts.Patterns, err = store.ReadSetting[[]string](ctx, db, projectID, store.MainlinePatternsSetting); err != nil {
		return facts, err
	}
	err = db.QueryRow(ctx, `
		SELECT coalesce(jsonb_object_agg(lower(name), default_branch), '{}') FROM repos
		WHERE project_id = $1 AND NOT superseded AND default_branch <> ''`, projectID).Scan(&facts.OnGitHub)
	return facts, err
}

// showsNoTest is mainline.Origin's Empty, for a row of runs.
const showsNoTest = `(ran_set IS NULL AND NOT passes_unlisted AND NOT inferred)`

// runGroup is the runs of a history that sorting treats alike. Its Branch is the CI's.
type runGroup struct {
	HistoryID int32
	CIJob     string
	First     time.Time
	mainline.Group
}

// tested is the group's job, and the group on its branch, as the job rules give them.
func (g runGroup) tested(rules identity.Jobs) (job string, _ mainline.Group) {
	job, g.Branch = rules.Apply(g.CIJob, g.Branch)
	return job, g.Group
}

// runGroups lists those of a job, or with 0 of the whole project, the oldest first.
func runGroups(ctx context.Context, db store.Querier, projectID, jobID int32) ([]runGroup, error) {
	return store.All[runGroup](ctx, db, `
		SELECT history_id, ci_job, min(started), repo, branch, kind, `+showsNoTest+`, default_branch, count(*), max(started), ARRAY[min(commit), max(commit)]
		FROM runs WHERE history_id = ANY(ARRAY(SELECT id FROM histories WHERE project_id = $1 AND $2 IN (0, job_id)))
		GROUP BY 1, 2, 4, 5, 6, 7, 8 ORDER BY 3, 2, 4, 5, 6, 7, 8, 1`, projectID, jobID)
}

// SortProject chooses the project's mainlines, and moves each run to the history that they and the job rules give it.
// A run keeps what its CI said, so any sorting can be undone. Analysis must follow.
func SortProject(ctx context.Context, tx pgx.Tx, projectID int32) (mainline.Set, error) {
	before, err := store.ReadSetting[mainline.Set](ctx, tx, projectID, store.MainlinesSetting)
	neverSorted := before.Version == 0
	if err == nil && neverSorted {
		err = resolveRefs(ctx, tx, projectID)
	}
	if err != nil {
		return before, err
	}
	facts, err := mainlineFacts(ctx, tx, projectID)
	if err != nil {
		return before, err
	}
	s, err := loadSorting(ctx, tx, projectID, 0)
	if err != nil {
		return before, err
	}
	facts.Patterns = append(facts.Patterns, s.rules.FixedBranches()...)
	for _, g := range s.groups {
		_, tested := g.tested(s.rules)
		facts.Groups = append(facts.Groups, tested)
	}
	for _, h := range s.histories {
		// The name of such a history is all that is left of its runs.
		if h.Expired && !h.Presubmit {
			facts.Groups = append(facts.Groups, mainline.Group{Origin: mainline.Origin{Branch: h.Branch, Kind: ci.Postsubmit}, Commits: []string{""}})
		}
	}
	set := mainline.Choose(facts)
	if !reflect.DeepEqual(set, before) {
		if err := store.WriteSetting(ctx, tx, projectID, store.MainlinesSetting, set); err != nil {
			return set, err
		}
		if err := store.RaiseIdentityVersion(ctx, tx, projectID); err != nil {
			return set, err
		}
	}
	return set, s.apply(ctx, set, neverSorted)
}

// sortJob is SortProject for one job whose histories have changed, while the mainlines have not.
func sortJob(ctx context.Context, tx pgx.Tx, projectID, jobID int32, set mainline.Set) error {
	s, err := loadSorting(ctx, tx, projectID, jobID)
	if err != nil {
		return err
	}
	return s.apply(ctx, set, false)
}

// resolveRefs mends the runs of merge queues and pull requests that were stored as pushes to a branch.
func resolveRefs(ctx context.Context, tx pgx.Tx, projectID int32) error {
	branches, err := store.Column[string](ctx, tx, `SELECT DISTINCT branch FROM runs WHERE project_id = $1 AND pulls = '{}'`, projectID)
	if err != nil {
		return err
	}
	branches = slices.DeleteFunc(branches, func(branch string) bool { return ci.Run{Branch: branch}.ResolveRef().Branch == branch })
	var statements pgx.Batch
	var id int64
	var stored ci.Run
	rows, _ := tx.Query(ctx, `SELECT id, ci_job, build, kind, branch, commit FROM runs WHERE project_id = $1 AND pulls = '{}' AND branch = ANY($2)`, projectID, branches)
	_, err = pgx.ForEachRow(rows, []any{&id, &stored.Job, &stored.Build, &stored.Kind, &stored.Branch, &stored.Commit}, func() error {
		run := stored.ResolveRef()
		pulls, heads := pullColumns(run)
		statements.Queue(`UPDATE runs SET (kind, branch, commit, pulls, pull_heads, code) = ($2, $3, $4, $5, $6, $7) WHERE id = $1`,
			id, run.Kind, run.Branch, run.Commit, pulls, heads, run.Code())
		return nil
	})
	if err != nil {
		return err
	}
	return tx.SendBatch(ctx, &statements).Close()
}

// historyName is what tells a project's histories apart.
type historyName struct {
	Job string
	mainline.Place
}

type sortedHistory struct {
	ID int32
	historyName
	// Expired means that only its trends are left.
	Expired bool
}

// sorting is the runs and histories of a project, or of one of its jobs.
type sorting struct {
	tx        pgx.Tx
	projectID int32
	rules     identity.Jobs
	groups    []runGroup
	histories []sortedHistory
}

func loadSorting(ctx context.Context, tx pgx.Tx, projectID, jobID int32) (s sorting, err error) {
	s = sorting{tx: tx, projectID: projectID}
	if s.rules, err = JobRulesOf(ctx, tx, projectID); err != nil {
		return s, err
	}
	if s.groups, err = runGroups(ctx, tx, projectID, jobID); err != nil {
		return s, err
	}
	s.histories, err = store.All[sortedHistory](ctx, tx, `
		SELECT h.id, j.name, h.branch, h.presubmit, NOT EXISTS (SELECT FROM runs WHERE history_id = h.id) AND EXISTS (
			SELECT FROM past_states WHERE history_id = h.id UNION ALL SELECT FROM past_runs WHERE history_id = h.id
			UNION ALL SELECT FROM past_failures WHERE history_id = h.id)
		FROM histories h JOIN jobs j ON j.id = h.job_id WHERE h.project_id = $1 AND $2 IN (0, h.job_id) ORDER BY h.id`, projectID, jobID)
	return s, err
}

// apply moves what is not in its place. An expired history stays what it was when it had runs, unless those were never sorted.
func (s sorting) apply(ctx context.Context, set mainline.Set, expiredToo bool) error {
	kept, heirs := map[string][]mainline.Place{}, map[int32]historyName{}
	for _, h := range s.histories {
		if !h.Expired {
			continue
		}
		if expiredToo && !h.Presubmit {
			h.Place, _ = set.Place(mainline.Origin{Branch: h.Branch, Kind: ci.Postsubmit})
		}
		kept[h.Job], heirs[h.ID] = append(kept[h.Job], h.Place), h.historyName
	}
	origins, members := map[string][]mainline.Origin{}, map[string][]int{}
	for i, g := range s.groups {
		job, tested := g.tested(s.rules)
		origins[job], members[job] = append(origins[job], tested.Origin), append(members[job], i)
	}
	targets := make([]historyName, len(s.groups))
	for job := range origins {
		for i, place := range set.Sort(origins[job], kept[job]) {
			targets[members[job][i]] = historyName{job, place}
		}
	}
	return s.regroup(ctx, targets, heirs)
}
