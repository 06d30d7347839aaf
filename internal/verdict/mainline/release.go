package mainline

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// releaseShape is how much a name looks like that of a release branch.
type releaseShape int

const (
	noRelease releaseShape = iota
	// branchOrTag is a name such as v1.4. GitHub's API and Prow do not say which of the two a push was of.
	branchOrTag
	releaseBranch
)

var (
	// versioned splits a name into the words before its first version, that version, and the rest.
	versioned = regexp.MustCompile(`^(.*?)(v?\d+(?:[._-]\d+|\.[xy]\b)*)(.*)$`)
	ticket    = regexp.MustCompile(`^[A-Z]+-\d+(?:$|[^.\d])`)
	// Whatever is in one of these folders is a release, if it has a version.
	releaseFolder = regexp.MustCompile(`^(?:releases?/|releng/|stable/|release-branch\b)`)
	// Before or after a version, these say that it is kept up. "support-3.12" is a change, and "support/1.x" is not.
	marksBefore = regexp.MustCompile(`^(?:(?:releases?|releng|rel|stable|lts|maint|maintenance|series|version|branch)[/_-]?|support/)$`)
	marksAfter  = regexp.MustCompile(`^[/_-](?:(stable|lts|maint|maintenance)(?:-ee)?|release|branch|dev|staging)$`)
)

// Before a version, these words name work on it or a move to it, and not the product.
var notProducts = strings.Fields(`add backport bug bugfix build bump changelog chore ci deps doc docs drop feat feature fix hotfix issue
	merge migrate notes patch pin prep prepare revert support sync test tmp try update upgrade use wip
	angular clang django dotnet gcc go golang gradle java jdk k8s kotlin llvm node numpy oauth php py python rails react ruby rust scala spring tls typescript ubuntu vue`)

// shapeOf looks for a version with nothing around it but a mark of a release or the product's name. So it takes
// ozone-0.4 for a release of the repository ozone, and python-3.12 for a change to it.
func shapeOf(branch, repo string) releaseShape {
	parts := versioned.FindStringSubmatch(strings.ToLower(branch))
	if parts == nil || ticket.MatchString(branch) {
		return noRelease
	}
	before, version, after := parts[1], parts[2], parts[3]
	word, suffix, dots := strings.TrimRight(before, "/_-"), marksAfter.FindStringSubmatch(after), strings.Count(strings.NewReplacer("_", ".", "-", ".").Replace(version), ".")
	open := strings.ContainsAny(version, "xy")
	lasting := suffix != nil && suffix[1] != "" || strings.HasSuffix(version, ".y")
	oneWord := !strings.ContainsAny(word, "/_.-")
	switch {
	case dots > 0 && releaseFolder.MatchString(before):
	case after != "" && suffix == nil:
		return noRelease
	case marksBefore.MatchString(before):
		// A bare number is more often a ticket's.
		if dots == 0 && version[0] != 'v' && !lasting && !releaseFolder.MatchString(word+"/") {
			return noRelease
		}
	case lasting && oneWord && !slices.Contains(notProducts, word):
	case !strings.Contains(version, ".") || dots > 1 && !open || word != "" && (!oneWord || word == before || !isProduct(word, repo)):
		return noRelease
	case !open && suffix == nil:
		return branchOrTag
	}
	// A whole version, such as 1.4.2, names one release, and so more often a tag.
	if dots > 1 && !open && suffix == nil {
		return branchOrTag
	}
	return releaseBranch
}

func isProduct(word, repo string) bool {
	if repo == "" {
		return !slices.Contains(notProducts, word)
	}
	owner, name := path.Split(strings.ToLower(repo))
	return slices.Contains(strings.Split(owner, "/"), word) || slices.Contains(strings.FieldsFunc(name, func(r rune) bool { return r < 'a' || r > 'z' }), word)
}

// ReleaseVersion is the version in the name of a release branch, with dots, as 7.1 of 7-1-stable. It is empty for a name that may be a tag's or a change's.
func ReleaseVersion(branch string) string {
	if shapeOf(branch, "") != releaseBranch {
		return ""
	}
	return strings.NewReplacer("_", ".", "-", ".", "y", "x", "v", "").Replace(versioned.FindStringSubmatch(strings.ToLower(branch))[2])
}
