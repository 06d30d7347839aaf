package e2e

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

var checkout = os.DirFS("..")

// page is what a Markdown file links to, and the anchors that GitHub gives its headings.
type page struct{ links, anchors []string }

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

func readPage(name string) (p page) {
	source := storetest.Must(fs.ReadFile(checkout, name))
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			title := notInAnchors.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(title, " ", "-"))
		}
		return ast.WalkContinue, nil
	})
	return p
}

func wantTarget(t *testing.T, from, file, anchor string) {
	t.Helper()
	if _, err := fs.Stat(checkout, file); err != nil {
		t.Errorf("%s: %v", from, err)
	} else if anchor != "" && !slices.Contains(readPage(file).anchors, anchor) {
		t.Errorf("%s: %s has no heading #%s", from, file, anchor)
	}
}

func manualPages() []string {
	return slices.Concat(storetest.Must(fs.Glob(checkout, "docs/*.md")), storetest.Must(fs.Glob(checkout, "docs/guides/*.md")))
}

func TestLinksInTheManualResolve(t *testing.T) {
	for _, name := range append(manualPages(), storetest.Must(fs.Glob(checkout, "*.md"))...) {
		for _, link := range readPage(name).links {
			switch target := storetest.Must(url.Parse(link)); {
			case target.IsAbs():
			case target.Path == "":
				wantTarget(t, name, name, target.Fragment)
			default:
				wantTarget(t, name, path.Join(path.Dir(name), target.Path), target.Fragment)
			}
		}
	}
}

func TestTheManualsIndexListsEveryPage(t *testing.T) {
	listed := readPage("README.md").links
	for _, name := range manualPages() {
		if !slices.Contains(listed, name) {
			t.Errorf("README.md does not link to %s", name)
		}
	}
}

func TestSourcesNameOnlyPagesThatTheManualHas(t *testing.T) {
	named := regexp.MustCompile(`\b(docs/[\w/.-]+\.(?:md|yaml|png))(?:#([\w-]+))?`)
	found := 0
	err := fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains([]string{".git", "bin", "dist", "node_modules", "testdata"}, entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() || path.Ext(name) == ".md" {
			return nil
		}
		for line := range strings.Lines(string(storetest.Must(fs.ReadFile(checkout, name)))) {
			// A test's code makes up such paths. One that it really reads fails that test.
			if strings.HasSuffix(name, "_test.go") && !strings.HasPrefix(strings.TrimSpace(line), "//") {
				continue
			}
			for _, match := range named.FindAllStringSubmatch(line, -1) {
				found++
				wantTarget(t, name, match[1], match[2])
			}
		}
		return nil
	})
	if err != nil || found == 0 {
		t.Errorf("found %d paths: %v", found, err)
	}
}
