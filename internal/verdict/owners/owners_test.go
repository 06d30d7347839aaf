package owners

import (
	"fmt"
	"testing"
)

func TestCodeOwnersPatterns(t *testing.T) {
	for pattern, files := range map[string][2]string{
		"*.py":          {"a/b/c.py", "a/b/c.pyc"},
		"/build/":       {"build/a/b.go", "a/build/b.go"},
		"apps/":         {"a/apps/b/c.go", "a/apps"},
		"/app/[id]/":    {"app/[id]/a.ts", "app/i/a.ts"},
		"{a,b}.go":      {"x/{a,b}.go", "x/a.go"},
		"/a/**.md":      {"a/b.md", "a/b/c.md"},
		"**/test/**":    {"a/test/b", "a/test"},
		"docs/*":        {"docs/a.md", "docs/b/a.md"},
		"pkg/api":       {"pkg/api/v1/a.go", "x/pkg/api/a.go"},
		"**/logs":       {"a/b/logs/c", "a/blogs/c"},
		"/a/**/b?.go":   {"a/x/y/b1.go", "a/x/b12.go"},
		`/my\ c++/(é)/`: {"my c++/(é)/a", "my c/é/a"},
	} {
		matcher := ParseCodeOwners(pattern + " @a")[0].compile()
		if !matcher(files[0]) || matcher(files[1]) {
			t.Errorf("%s should match only the first of %q", pattern, files)
		}
	}
}

func TestFinder(t *testing.T) {
	approvers, err := ParseOwners("filters:\n  '.*':\n    approvers: [kubelet-approvers]\nreviewers: [others]\n")
	if err != nil {
		t.Fatal(err)
	}
	finder := NewFinder(Ownership{
		Rules:      []Rule{{Test: "*special*", Owners: []string{"ruled"}}},
		CodeOwners: ParseCodeOwners("# all\n/pkg/ @pkg\n/pkg/kubelet/\n/py/tests/ @py\n/core/src/test/ @java\n/web/ @web\n/tests/unit/ @guessed\n"),
		Folders:    map[string][]string{"pkg/kubelet": approvers, "staging/api": {"api"}, ".": {"root"}},
		Modules:    map[string]string{"example.com/main": ".", "example.com/api": "staging/api"},
		TestFiles:  []string{"py/tests/test_x.py", "core/src/test/java/com/acme/FooTest.java", "web/src/a.test.ts"},
	})
	for test, want := range map[[2]string]string{
		{"example.com/main/pkg/a", "TestA"}:               "{[@pkg] CODEOWNERS}",
		{"pkg/a", "TestA"}:                                "{[@pkg] CODEOWNERS}",
		{"github.com/o/r/v2/pkg/a", "TestA"}:              "{[@pkg] CODEOWNERS}",
		{"example.com/main/pkg/kubelet/cm", "TestA"}:      "{[kubelet-approvers] OWNERS}",
		{"example.com/api/core", "TestA"}:                 "{[api] OWNERS}",
		{"example.com/main", "TestA"}:                     "{[root] OWNERS}",
		{"tests.test_x.TestY", "test_z"}:                  "{[@py] CODEOWNERS}",
		{"tests.unit.test_w.TestY", "test_z"}:             "{[@guessed] CODEOWNERS}",
		{"com.acme.FooTest$Inner", "works"}:               "{[@java] CODEOWNERS}",
		{`src\a.test.ts`, "works"}:                        "{[@web] CODEOWNERS}",
		{"E2e suite", "[sig-node] a [Serial, sig-apps]"}:  "{[sig-node sig-apps] tag}",
		{"E2e suite", "a sig-x [sig-] [sig-b, sig-c]"}:    "{[sig-b sig-c] tag}",
		{"E2e suite", "[sig-node] special [sig-node]"}:    "{[ruled] config}",
		{"E2e suite", "is in no package and has no tags"}: "{[] }",
	} {
		if got := fmt.Sprint(finder.Of(test[0], test[1], "")); got != want {
			t.Errorf("%q: got %s, want %s", test, got, want)
		}
	}
}

func TestAReportsFileDecidesTheOwner(t *testing.T) {
	ownership := Ownership{CodeOwners: ParseCodeOwners("* @all\n/spec/billing/ @billing\n/web/src/cart/ @cart\n/py/tests/ @py\n")}
	withFiles := ownership
	withFiles.TestFiles = []string{"web/src/cart/total.test.ts", "py/tests/test_x.py"}
	for _, test := range []struct {
		ownership         Ownership
		suite, file, want string
	}{
		{ownership, "Invoice totals", "spec/billing/invoice_spec.rb", "[@billing]"},
		{ownership, "Invoice totals", "spec/users/invoice_spec.rb", "[@all]"},
		{ownership, "Cart", "/srv/agent/7/shop/web/src/cart/total.test.ts", "[@cart]"},
		{ownership, "Cart", "C:/agent/shop/web/src/cart/total.test.ts", "[@cart]"},
		{withFiles, "Cart", "src/cart/total.test.ts", "[@cart]"},
		// pytest gives the file of an inherited test, or of its decorator.
		{withFiles, "tests.test_x.TestY", "../venv/lib/site-packages/base/tests.py", "[@py]"},
	} {
		if got := fmt.Sprint(NewFinder(test.ownership).Of(test.suite, "works", test.file).Owners); got != test.want {
			t.Errorf("%s: got %s, want %s", test.file, got, test.want)
		}
	}
}
