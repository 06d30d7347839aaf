package blob_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/source/blob"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
)

func TestWalkSeesEachFileOnce(t *testing.T) {
	top := t.TempDir()
	sourcetest.Files{"root/7/a.xml": "", "root/7/._a.xml": "", "root/.git/b.xml": "", "elsewhere/c.xml": ""}.Write(t, top)
	for link, target := range map[string]string{
		"root/latest": "7", "root/last.xml": "7/a.xml", "root/up": "..", "root/dangling": "none", "root/8": "../elsewhere", "elsewhere/loop": ".",
	} {
		if err := os.Symlink(target, filepath.Join(top, link)); err != nil {
			t.Fatal(err)
		}
	}
	disk, dir, err := blob.NewDisk(filepath.Join(top, "root"))
	if err != nil {
		t.Fatal(err)
	}
	files, err := disk.Walk(t.Context(), dir)
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	if diff := cmp.Diff([]string{"7/a.xml", "8/c.xml"}, names); diff != "" || err != nil {
		t.Error(err, diff)
	}
}
