package localpg

import (
	"strings"
	"testing"
)

func TestChoosePrograms(t *testing.T) {
	several := []programs{{"/14", 14}, {"/17", 17}, {"/15", 15}}
	debian := system{packageManager: "apt-get"}
	for _, c := range []struct {
		name      string
		found     []programs
		major     int
		sys       system
		dir, tail string
	}{
		{name: "a new folder gets the newest", found: several, dir: "/17"},
		{name: "an old folder keeps its major", found: several, major: 15, dir: "/15"},
		{name: "its major is missing", found: several, major: 16, sys: debian, tail: "sudo apt-get install -y postgresql-16"},
		{name: "its major is too old", found: several, major: 14, tail: "with pg_upgrade, or give another --data-dir to start afresh"},
		{name: "none", sys: debian, tail: "run: sudo apt-get update && sudo apt-get install -y postgresql"},
		{name: "none, as root", sys: system{"dnf", true}, tail: "run: dnf install -y postgresql-server"},
		{name: "only an old one", found: several[:1], sys: system{packageManager: "brew"}, tail: "run: brew install postgresql@17"},
		{name: "no package manager", tail: "put its initdb on PATH"},
	} {
		got, err := choosePrograms(c.found, c.major, "/data", c.sys)
		if got.dir != c.dir || (err == nil) != (c.tail == "") || err != nil && !strings.HasSuffix(err.Error(), c.tail) {
			t.Errorf("%s: got %q, %v; want %q or an error ending %q", c.name, got.dir, err, c.dir, c.tail)
		}
	}
}
