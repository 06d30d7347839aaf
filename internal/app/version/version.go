// Package version says which build of Flakeline this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// stamped is set by make dist.
var stamped string

// String is the stamped version, or else the one that Go took from the module or from git.
func String() string {
	var built string
	if info, known := debug.ReadBuildInfo(); known {
		built = info.Main.Version
	}
	return cmp.Or(stamped, built, "(devel)")
}
