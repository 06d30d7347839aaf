package cienv_test

import (
	"testing"

	"github.com/flakeline/flakeline/internal/client/cienv"
)

func TestTheActionLinksToItsJobWithoutAToken(t *testing.T) {
	env := map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_SERVER_URL": "https://forge.example", "GITHUB_REPOSITORY": "o/r",
		"GITHUB_RUN_ID": "90", "FLAKELINE_CHECK_RUN_ID": "7"}
	build := cienv.Detect(t.Context(), func(name string) string { return env[name] }, func(...string) string { return "" })
	if build.URL != "https://forge.example/o/r/actions/runs/90/job/7" {
		t.Error(build.URL)
	}
}
