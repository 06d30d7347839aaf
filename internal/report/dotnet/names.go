// Package dotnet reads the XML reports of .NET: TRX, NUnit 2 and 3 (also from Pester and Unity) and xUnit.net 1 to 3.
package dotnet

import (
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// SplitName parts a full name such as Shop.CartTests.Adds(1.5) into its class and the rest.
func SplitName(full string) (class, test string) {
	dot, depth := -1, 0
	for i := range len(full) {
		switch char := full[i]; {
		case char == '(' || char == '<' || char == '[':
			depth++
		case char == ')' || char == '>' || char == ']':
			depth--
		case char == ' ' && depth == 0:
			// What follows is a display name, whose points are prose.
			return full[:max(dot, 0)], full[dot+1:]
		case char == '.' && depth == 0:
			dot = i
		}
	}
	return full[:max(dot, 0)], full[dot+1:]
}

// withoutClass is a test's name without the class that some runners put before it.
func withoutClass(class, name string) string {
	if rest, ok := strings.CutPrefix(name, class); ok && class != "" && len(rest) > 1 && rest[0] == '.' {
		return rest[1:]
	}
	return name
}

// IsDotnetCleanup is true of the cases that xUnit.net makes up for a fixture that failed to clean up.
func IsDotnetCleanup(name string) bool {
	return strings.HasPrefix(name, "[Test ") && strings.Contains(name, " Cleanup Failure")
}

var targetFramework = regexp.MustCompile(`/(net(?:coreapp|standard)?\d[\d.]*(?:-[\w.]+)?)/`)

// assemblyOrigin is that of the tests in a .NET assembly, such as bin/Debug/net8.0/Shop.Tests.dll.
func assemblyOrigin(path string) ci.Origin {
	// TRX has the path in lower case in one place, and as it is in another.
	path = "/" + strings.ToLower(strings.ReplaceAll(path, `\`, "/"))
	origin := ci.Origin{File: path[strings.LastIndexByte(path, '/')+1:]}
	if matches := targetFramework.FindAllStringSubmatch(path, -1); matches != nil {
		origin.Target = matches[len(matches)-1][1]
	}
	return origin
}
