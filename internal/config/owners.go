package config

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/flakeline/flakeline/internal/text/plaintext"
	"github.com/flakeline/flakeline/internal/verdict/owners"
)

// Owners says where to learn who owns a test.
type Owners struct {
	// Checkout is a folder that holds the repository, or only its CODEOWNERS, OWNERS and go.mod files.
	Checkout   string        `yaml:"checkout"`
	CodeOwners string        `yaml:"codeowners"`
	Rules      []owners.Rule `yaml:"rules"`
}

func (o Owners) read(configPath string) (owners.Ownership, error) {
	book := owners.Ownership{Rules: o.Rules, Folders: map[string][]string{}, Modules: map[string]string{}}
	codeOwners := beside(configPath, o.CodeOwners)
	if o.Checkout != "" {
		root := beside(configPath, o.Checkout)
		if err := readCheckout(root, &book); err != nil {
			return book, fmt.Errorf("owners: checkout %s: %w", root, err)
		}
		// GitHub looks in this order.
		for _, folder := range []string{".github", ".", "docs"} {
			file := filepath.Join(root, folder, "CODEOWNERS")
			if _, err := os.Stat(file); err == nil && codeOwners == "" {
				codeOwners = file
			}
		}
	}
	if codeOwners == "" {
		return book, nil
	}
	text, err := plaintext.ReadFile(codeOwners)
	if err != nil {
		return book, fmt.Errorf("owners: %w", err)
	}
	book.CodeOwners = owners.ParseCodeOwners(text)
	return book, nil
}

var moduleLine = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)

func readCheckout(root string, book *owners.Ownership) error {
	return fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := entry.Name()
		switch {
		case entry.IsDir():
			if file != "." && (name[0] == '.' || slices.Contains([]string{"vendor", "node_modules", "third_party", "testdata"}, name)) {
				return fs.SkipDir
			}
			return nil
		case owners.IsTestSource(file):
			book.TestFiles = append(book.TestFiles, file)
			return nil
		case name != "OWNERS" && name != "go.mod":
			return nil
		}
		text, err := plaintext.ReadFile(filepath.Join(root, file))
		if err != nil {
			return err
		}
		if name == "OWNERS" {
			if book.Folders[path.Dir(file)], err = owners.ParseOwners(text); err != nil {
				return fmt.Errorf("%s is not an OWNERS file of Prow's kind: %w", file, oneLine(err))
			}
		} else if module := moduleLine.FindStringSubmatch(text); module != nil {
			book.Modules[module[1]] = path.Dir(file)
		}
		return nil
	})
}
