package pipeline_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestBotFilesOnceForManyErrorsOfOneBreakage(t *testing.T) {
	const day = 24 * time.Hour
	tests := strings.Fields("TestA TestB TestC TestD TestE TestF TestG TestH TestI TestJ TestK TestL TestRestless")
	babble := func(random *rand.Rand) (text string) {
		for range 5 {
			for range 6 {
				text += string(rune('g' + random.IntN(20)))
			}
			text += " "
		}
		return text
	}
	history := simulate.Scenario{Repo: "o/code", End: botEpoch, Span: 24 * day, Jobs: []simulate.Job{{Name: "ci", Kind: ci.Periodic, Every: 12 * time.Hour, Tests: tests}},
		Faults: []simulate.Fault{{Tests: tests[12:], Began: 20 * day, Rate: 1, Text: babble}}}
	for i, text := range breakages {
		history.Faults = append(history.Faults, simulate.Fault{Tests: tests[i : i+1], Began: 5 * day, Rate: 1, Text: func(*rand.Rand) string { return text }})
	}
	st, project := storetest.New(t)
	storetest.Load(t, st, project, history.Builds())
	replay := storetest.Must(storetest.Query(st).Replay(t.Context(), project, botdb.Setup{}, time.Time{}, time.Time{}))
	var titles []string
	for _, issue := range replay.Issues {
		if titles = append(titles, issue.Title); issue.State != ci.Broken || !issue.Closed.IsZero() {
			t.Errorf("%s is %s, and was closed on %v", issue.Title, issue.State, issue.Closed)
		}
	}
	if len(titles) != 2 || !strings.Contains(titles[0], "TestRestless") || !strings.Contains(titles[1], "and 3 more") {
		t.Errorf("it filed %q", titles)
	}
	pace := storetest.Must(storetest.Query(st).Causes(t.Context(), project.ID, time.Time{}))[0].Tests[0].Pace
	if pace.Every.Round(time.Hour) != 12*time.Hour || botEpoch.Sub(pace.LastRan) > day {
		t.Errorf("the job's pace is %+v", pace)
	}
}
