package app_test

import (
	"errors"
	"testing"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/notify"
	"github.com/flakeline/flakeline/internal/notify/news"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/notifydb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestARefusedProjectLeavesTheOthersAsTheyWere(t *testing.T) {
	st, project := storetest.New(t)
	storetest.Must(st.NewSimulatedProject(t.Context(), "shown"))
	a := app.App{Runner: storetest.Runner(st)}
	err := a.EnsureProjects(t.Context(), []pipeline.Project{
		{Project: project, Routes: []notify.Route{{Route: news.Route{Name: "team"}}}},
		{Project: store.Project{Name: "shown"}},
	})
	if routes := storetest.Must(notifydb.Routes(t.Context(), st, project.ID)); !errors.As(err, &app.UsageError{}) || len(routes) > 0 {
		t.Errorf("it ended in %v, with the routes %v", err, routes)
	}
}
