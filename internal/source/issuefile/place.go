package issuefile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// issueAddress is the page or the API address of an issue or a pull request, or of a part of one.
var issueAddress = regexp.MustCompile(`^https?://[^/]+/(?:.*/)?([^/]+/[^/]+)/(issues|pulls?)/(\d+)(?:$|[/?#])`)

// place is which issue a row is about.
type place struct {
	repo        string
	number      int
	pullRequest bool
}

// placeOf takes what a row's own columns leave out from its addresses.
func placeOf(f fields, fallbackRepo string) (place, error) {
	var addressedRepo, addressedNumber string
	var p place
	for _, key := range addressKeys {
		if parts := issueAddress.FindStringSubmatch(f.word(key)); parts != nil && ci.IsRepoName(parts[1]) {
			addressedRepo, addressedNumber, p.pullRequest = parts[1], parts[3], parts[2] != "issues"
			break
		}
	}
	text := cmp.Or(f.word(numberKeys...), addressedNumber)
	number, ok := wholeNumber(text)
	if !ok && addressedNumber != "" && strings.Contains(strings.ToUpper(text), "E+") { // A spreadsheet has rounded it.
		number, ok = wholeNumber(addressedNumber)
	}
	switch {
	case text == "":
		return p, errors.New("it has no issue number")
	case !ok || number > math.MaxInt32:
		return p, fmt.Errorf("%s is not an issue number", quoted(text))
	}
	p.number = int(number)
	named := namedRepo(f)
	if ci.IsRepoName(named) {
		p.repo = named
	} else if p.repo = addressedRepo; p.repo == "" && strings.Contains(named, "/") {
		return p, fmt.Errorf("the repository %s is not OWNER/REPO", quoted(named))
	}
	if p.repo = cmp.Or(p.repo, fallbackRepo); p.repo == "" {
		return p, ErrNoRepo
	}
	return p, nil
}

func namedRepo(f fields) string {
	for _, key := range repoKeys {
		name := f.word(key)
		if strings.Contains(name, "://") {
			parts := strings.Split(strings.TrimSuffix(strings.TrimRight(name, "/"), ".git"), "/")
			return strings.Join(parts[len(parts)-2:], "/")
		}
		if parts := f.names(key); len(parts) > 0 {
			if owner := f.word("owner", "repoowner", "repositoryownerlogin"); len(parts) == 1 && owner != "" && !strings.Contains(name, "/") {
				parts = slices.Insert(parts, 0, owner)
			}
			return strings.Join(parts, "/")
		}
	}
	return ""
}

// pageOf is the first of a row's addresses that a browser can show.
func pageOf(f fields, keys ...string) string {
	for _, key := range keys {
		address := f.word(key)
		u, err := url.Parse(address)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
			continue
		}
		if !strings.HasPrefix(u.Host, "api.") && !strings.HasPrefix(u.Path, "/api/") {
			return address
		}
	}
	return ""
}
