package gotest

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// maxPackages bounds the packages that are being built or tested at once. Go runs one for each core.
const maxPackages = 1000

// goBuilds keeps the compiler's output until a package is said to have failed by it.
type goBuilds struct {
	byPackage map[string]*goBuild
	// last is the one that printed last, and open is set while its lines follow.
	last *goBuild
	open bool
}

type goBuild struct {
	output          scan.Clip
	failed, claimed bool
}

// buildPackage is the package of "example.com/a_test [example.com/a.test]" and of its shorter forms.
func buildPackage(importPath string) string {
	name, binary, forTest := strings.Cut(importPath, " [")
	if forTest {
		name = strings.TrimSuffix(binary, "]")
	}
	return strings.TrimSuffix(name, ".test")
}

func (b *goBuilds) of(importPath []byte) *goBuild {
	name := buildPackage(scan.CleanName(importPath))
	if b.last = b.byPackage[name]; b.last == nil {
		b.last = &goBuild{}
		if b.byPackage == nil {
			b.byPackage = map[string]*goBuild{}
		}
		if len(b.byPackage) < maxPackages {
			b.byPackage[name] = b.last
		}
	}
	return b.last
}

func (b *goBuild) print(text []byte) {
	// The first errors tell the most.
	if room := 4*scan.ShortText - b.output.Len(); room > 0 && !scan.HasPrefix(text, "# ") {
		b.output.Write(text[:min(len(text), room)])
	}
}

// readText reports whether the line is the compiler's, which begins with "# package".
func (b *goBuilds) readText(line []byte) bool {
	if name, ok := bytes.CutPrefix(line, []byte("# ")); ok && len(name) > 0 && (bytes.IndexByte(name, ' ') < 0 || bytes.HasSuffix(name, []byte(".test]"))) {
		b.of(name).output.Reset()
		b.open = true
		return false
	}
	if b.open = b.open && (scan.HasPrefix(line, "\t") || scan.Contains(line, ".go:", "package ") && !scan.HasPrefix(line, " ")); b.open {
		b.last.print(line)
		b.last.print([]byte{'\n'})
	}
	return b.open
}

// claim is why a package did not build. If it has no output of its own, one of its imports failed.
func (b *goBuilds) claim(cleaner *parsed.Builder, importPath string) string {
	build := b.byPackage[buildPackage(importPath)]
	if build == nil {
		if build = b.last; build == nil {
			return ""
		}
	}
	build.claimed = true
	return cleaner.Text(&build.output)
}

func (b *goBuilds) unclaimed() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.byPackage)), func(name string) bool {
		return !b.byPackage[name].failed || b.byPackage[name].claimed
	})
}
