package owners

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/flakeline/flakeline/internal/ci"
)

// goTestFile stands for a package's test files, whose names reports do not give.
const goTestFile = "package_test.go"

var (
	// The likely module at the start of an import path, where no go.mod says.
	likelyModule = regexp.MustCompile(`^(?:(?:github\.com|gitlab\.com|bitbucket\.org)/[\w.-]+|[a-z\d-]+(?:\.[a-z\d-]+)+)/[\w.-]+(?:/v\d+)?(?:/|$)`)
	sourceFile   = regexp.MustCompile(`\.(?:py|java|kt|scala|groovy|cs|fs|[cm]?[jt]sx?|rb|php|rs|swift|cc|cpp|bats|exs)$`)
	dottedName   = regexp.MustCompile(`^[\pL_][\pL\d_$+]*(?:\.[\pL_][\pL\d_$+]*)*$`)
)

// IsTestSource reports whether a file of a checkout may hold tests in another language than Go.
func IsTestSource(file string) bool {
	lower := strings.ToLower(file)
	return sourceFile.MatchString(file) && (strings.Contains(lower, "test") || strings.Contains(lower, "spec"))
}

// inRepository turns a report's path of a file into the repository's. It is empty for a file of a dependency.
func (f *Finder) inRepository(file string) string {
	if file == "" || strings.Contains(file, "site-packages/") || strings.Contains(file, "node_modules/") {
		return ""
	}
	parts := slices.DeleteFunc(strings.Split(path.Clean(file), "/"), func(part string) bool { return part == "" || part == ".." })
	relative := path.Join(parts...)
	if !ci.IsAbsolute(file) {
		// The runner may have worked in a folder of the repository.
		return cmp.Or(f.ending(strings.Split(withoutExtension(relative), "/")), relative)
	}
	// The repository begins somewhere on the path: where the checkout has the rest, or else where the most specific owner does.
	best := relative
	for i := range parts {
		rest := path.Join(parts[i:]...)
		if slices.Contains(f.byStem[withoutExtension(path.Base(rest))], rest) {
			return rest
		}
		if f.lineOf(rest) > f.lineOf(best) || f.ofFile(best).Source == "" {
			best = rest
		}
	}
	return best
}

// fileOf is where in the repository a suite lives, or empty if its name is no package, class or path.
func (f *Finder) fileOf(suite string) string {
	suite = strings.TrimPrefix(strings.ReplaceAll(suite, `\`, "/"), "./")
	for module := suite; module != "." && module != "/" && module != ""; module = path.Dir(module) {
		if folder, known := f.ownership.Modules[module]; known {
			return path.Join(folder, suite[min(len(suite), len(module)):], goTestFile)
		}
	}
	switch {
	case likelyModule.MatchString(suite):
		return path.Join(suite[len(likelyModule.FindString(suite)):], goTestFile)
	case sourceFile.MatchString(suite):
		if found := f.ending(strings.Split(withoutExtension(suite), "/")); found != "" {
			return found
		}
		return path.Clean(suite)
	case dottedName.MatchString(suite):
		return f.fileOfClass(suite)
	case strings.Contains(suite, "/") && !strings.Contains(suite, " "):
		return path.Join(suite, goTestFile)
	}
	return ""
}

// fileOfClass takes a Python module with or without a class, or a class of Java or .NET.
func (f *Finder) fileOfClass(suite string) string {
	if nested := strings.IndexAny(suite, "$+"); nested > 0 {
		suite = suite[:nested]
	}
	parts := strings.Split(suite, ".")
	for end := len(parts); end > 0; end-- {
		if found := f.ending(parts[:end]); found != "" {
			return found
		}
	}
	// .NET's folders need not follow its namespaces.
	if only := f.byStem[parts[len(parts)-1]]; len(only) == 1 {
		return only[0]
	}
	if len(parts) == 1 {
		return ""
	}
	class := slices.IndexFunc(parts, func(part string) bool { return unicode.IsUpper([]rune(part + " ")[0]) })
	switch {
	case class < 0:
		return path.Join(parts...) + ".py"
	case class == 0:
		return path.Join(parts...) + ".cs"
	case strings.HasPrefix(parts[class-1], "test_") || strings.HasSuffix(parts[class-1], "_test") || parts[class-1] == "tests":
		return path.Join(parts[:class]...) + ".py"
	}
	return "src/test/java/" + path.Join(parts[:class+1]...) + ".java"
}

// ending finds the shortest test file whose path, without its extension, ends in the given parts.
func (f *Finder) ending(parts []string) (shortest string) {
	for _, file := range f.byStem[parts[len(parts)-1]] {
		if strings.HasSuffix("/"+withoutExtension(file), "/"+path.Join(parts...)) && (shortest == "" || len(file) < len(shortest)) {
			shortest = file
		}
	}
	return shortest
}
