// Package suspect orders the pull requests that may have broken a test.
package suspect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// Pull is a merged pull request, with those of its files that the failure names.
type Pull struct {
	ci.MergedPull
	Named []string
	// weight is how many levels of a path its best file shares with the failure.
	weight int
}

var fileName = regexp.MustCompile(`[\pL\d_@+./-]+\.[A-Za-z]\w*`)

// Rank puts first the pull requests that touch a file named in a failure's text, and among those the
// ones whose path is named more fully. The others keep their order.
func Rank(pulls []ci.MergedPull, failure string) []Pull {
	mentions := map[string][]string{}
	for _, mention := range fileName.FindAllString(strings.ReplaceAll(failure, `\`, "/"), -1) {
		mentions[path.Base(mention)] = append(mentions[path.Base(mention)], strings.TrimLeft(path.Clean(mention), "./"))
	}
	ranked := make([]Pull, len(pulls))
	for i, pull := range pulls {
		ranked[i].MergedPull = pull
		for _, file := range pull.Files {
			if weight := sharedLevels(strings.TrimLeft(file, "."), mentions[path.Base(file)]); weight > 0 {
				ranked[i].Named, ranked[i].weight = append(ranked[i].Named, file), max(ranked[i].weight, weight)
			}
		}
	}
	slices.SortStableFunc(ranked, func(a, b Pull) int { return b.weight - a.weight })
	return ranked
}

// sharedLevels is 0 unless a mention ends in the file's whole path, or the path in the whole mention.
func sharedLevels(file string, mentions []string) (most int) {
	for _, mention := range mentions {
		if strings.HasSuffix("/"+mention, "/"+file) || strings.HasSuffix("/"+file, "/"+mention) {
			most = max(most, 1+min(strings.Count(file, "/"), strings.Count(mention, "/")))
		}
	}
	return most
}
