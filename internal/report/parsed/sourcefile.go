package parsed

import (
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// workspace is where Actions, GitLab, Jenkins, Buildkite, CircleCI, Azure Pipelines and Prow check a repository out.
var workspace = regexp.MustCompile(`^(?:[A-Za-z]:)?(?:/a/[^/]+/[^/]+|/builds/[^/]+/[^/]+|/github/workspace|/workspace|/(?:root|home/circleci)/project|` +
	`.*?/(?:(?:work|_work|__w)/[^/]+/[^/]+|workspace/[^/]+|buildkite[^/]*/builds/[^/]+/[^/]+/[^/]+|go/src))/`)

// SourceFile is a test's file as every machine of a CI would name it.
func SourceFile(path string) string {
	path = strings.TrimPrefix(strings.TrimPrefix(strings.ReplaceAll(path, `\`, "/"), "file://"), "./")
	if ci.IsAbsolute(path) {
		return path[len(workspace.FindString(path)):]
	}
	return path
}
