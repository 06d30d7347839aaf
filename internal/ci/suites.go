package ci

import (
	"encoding/base64"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
)

// Suites are the Go packages, Python modules and Ginkgo suites that quiet output shows to have run. A run can show
// hundreds, so each is stored as a short hash that ends in a space.
type Suites string

const (
	// AllSuites stands in the runs that were stored before their suites were noted.
	AllSuites Suites = "* "
	// ListedSuites says that another report of the run lists its passes.
	ListedSuites Suites = "+ "
	// CachedSuites says that a cache gave the result of some other suite.
	CachedSuites Suites = "~ "
	// failedMark comes before the hash of a suite in which something failed.
	failedMark = "!"
	// countMark parts a suite's hash from the number of tests that the run left out.
	countMark = "="
)

func suiteHash(kind, name string) Suites {
	sum := crc32.ChecksumIEEE([]byte(kind + " " + name))
	return Suites(base64.RawURLEncoding.EncodeToString([]byte{byte(sum >> 24), byte(sum >> 16), byte(sum >> 8), byte(sum)}) + " ")
}

// GoPackage is shown by its import path, or by its path within the module, as gotestsum prints it.
func GoPackage(path string) Suites {
	return suiteHash("go", path) + suiteHash("go within", withinModule(path))
}

// PythonModule is shown by its dotted name.
func PythonModule(name string) Suites { return suiteHash("python", name) }

// GinkgoSuite is shown by its description.
func GinkgoSuite(name string) Suites { return suiteHash("ginkgo", name) }

// NamedSuite is shown by its very name: a class, or a file or task that is the home of other suites.
func NamedSuite(name string) Suites { return GinkgoSuite(name) }

// Failed marks suites as having had a failure.
func (s Suites) Failed() Suites {
	var marked Suites
	for hash := range strings.FieldsSeq(string(s)) {
		marked += Suites(failedMark + hash + " ")
	}
	return marked
}

// LeavingOut notes that up to so many tests of these suites were skipped or deselected.
func (s Suites) LeavingOut(tests int) Suites {
	var marked Suites
	for hash := range strings.FieldsSeq(string(s)) {
		marked += Suites(hash + countMark + strconv.Itoa(tests) + " ")
	}
	return marked
}

// LeavesOut reports whether any suite has such a note.
func (s Suites) LeavesOut() bool { return s.Has(countMark) }

// LeftOut is the most that the notes give for a test's suite.
func (s Suites) LeftOut(suite string) (most int) {
	if !s.LeavesOut() {
		return 0
	}
	for _, hash := range hashesOver(suite) {
		for _, rest := range strings.Split(string(s), strings.TrimSpace(string(hash))+countMark)[1:] {
			count, _, _ := strings.Cut(rest, " ")
			tests, _ := strconv.Atoi(count) // LeavingOut wrote it.
			most = max(most, tests)
		}
	}
	return most
}

// JoinSuites gives the same value for the same suites in any order.
func JoinSuites(all ...Suites) Suites {
	var hashes []string
	for _, s := range all {
		hashes = slices.AppendSeq(hashes, strings.FieldsSeq(string(s)))
	}
	if len(hashes) == 0 {
		return ""
	}
	slices.Sort(hashes)
	return Suites(strings.Join(slices.Compact(hashes), " ") + " ")
}

// Has reports whether one hash or mark is among them.
func (s Suites) Has(one Suites) bool { return strings.Contains(string(s), string(one)) }

// Cover reports whether a test's suite is among them, or lies in one of them.
func (s Suites) Cover(suite string) bool {
	return s.Has(AllSuites) || slices.ContainsFunc(hashesOver(suite), s.Has)
}

// hashesOver returns those by which output can show a test's suite.
func hashesOver(suite string) []Suites {
	hashes := []Suites{GinkgoSuite(suite), suiteHash("go", suite)}
	// Of two paths that are equal within their modules, one must lack its module.
	if within := withinModule(suite); within == suite {
		hashes = append(hashes, suiteHash("go within", suite))
	} else {
		hashes = append(hashes, suiteHash("go", within))
	}
	// A Python test's suite is its module, and then its classes.
	for end := len(suite); end > 0; end = strings.LastIndexByte(suite[:end], '.') {
		hashes = append(hashes, PythonModule(suite[:end]))
	}
	return hashes
}

// CoverFailures reports whether each of other's failed suites is among them.
func (s Suites) CoverFailures(other Suites) bool {
	for hash := range strings.FieldsSeq(string(other)) {
		if hash, failed := strings.CutPrefix(hash, failedMark); failed && !s.Has(AllSuites) && !s.Has(Suites(hash+" ")) {
			return false
		}
	}
	return true
}

// SuiteHomes has the suites that lie in each thing that quiet output shows. When they pass, go test names only
// the package of a Ginkgo suite, Jest only the file of a test, and Gradle only the task of a class.
type SuiteHomes map[string][]string

// Expand adds the suites of the homes that are shown, each with the tests that its home left out.
func (homes SuiteHomes) Expand(s Suites) Suites {
	all := []Suites{s}
	for home, suites := range homes {
		if !s.Cover(home) {
			continue
		}
		leftOut := s.LeftOut(home)
		for _, suite := range suites {
			if all = append(all, NamedSuite(suite)); leftOut > 0 {
				all = append(all, NamedSuite(suite).LeavingOut(leftOut))
			}
		}
	}
	return JoinSuites(all...)
}

// Add reports whether any of the others' suites was new.
func (homes SuiteHomes) Add(others SuiteHomes) (changed bool) {
	for pkg, suites := range others {
		for _, suite := range suites {
			if !slices.Contains(homes[pkg], suite) {
				homes[pkg], changed = append(homes[pkg], suite), true
			}
		}
	}
	return changed
}
