package rundb

import (
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/layout"
)

// SuiteHomesSetting holds what reports have shown of the Go packages of Ginkgo suites.
const SuiteHomesSetting = "suite_homes"

// shownBy joins the suites that a run's quiet reports show. It is empty for a run that has none.
func (b *batch) shownBy(ctx context.Context, reports []layout.Report) (ci.Suites, error) {
	var shown []ci.Suites
	var listed ci.Suites
	for _, report := range reports {
		if report.PassesUnlisted && report.Problem == "" {
			shown = append(shown, report.Shown)
		} else if slices.ContainsFunc(report.Entries, func(e layout.Entry) bool { return e.Status == ci.Passed }) {
			listed = ci.ListedSuites
		}
	}
	if len(shown) == 0 {
		return "", nil
	}
	homes, err := store.ReadSetting[ci.SuiteHomes](ctx, b.tx, b.projectID, SuiteHomesSetting)
	return homes.Expand(ci.JoinSuites(append(shown, listed)...)), err
}

// learnHomes also gives a new suite its passes in the stored runs that show its package, so the order of arrival does not matter.
func (b *batch) learnHomes(ctx context.Context, named ci.SuiteHomes) error {
	if len(named) == 0 {
		return nil
	}
	stored, err := store.ReadSetting[ci.SuiteHomes](ctx, b.tx, b.projectID, SuiteHomesSetting)
	if err != nil {
		return err
	}
	homes := ci.SuiteHomes{}
	homes.Add(stored)
	if !homes.Add(named) {
		return nil
	}
	shown, err := store.Column[string](ctx, b.tx, `SELECT DISTINCT shown FROM runs WHERE project_id = $1 AND passes_unlisted`, b.projectID)
	if err != nil {
		return err
	}
	expanded := lists.Map(shown, func(suites string) string { return string(homes.Expand(ci.Suites(suites))) })
	_, err = b.tx.Exec(ctx, `
		WITH changed AS (
			UPDATE runs r SET shown = c.new FROM unnest($2::text[], $3::text[]) c (old, new)
			WHERE r.project_id = $1 AND r.shown = c.old AND c.new <> c.old AND c.old <> $4 RETURNING history_id, started)
		UPDATE histories h SET judge_from = least(h.judge_from, c.started)
		FROM (SELECT history_id, min(started) AS started FROM changed GROUP BY 1) c WHERE h.id = c.history_id`, b.projectID, shown, expanded, ci.AllSuites)
	if err != nil {
		return err
	}
	return store.WriteSetting(ctx, b.tx, b.projectID, SuiteHomesSetting, homes)
}
