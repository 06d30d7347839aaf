package api

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// An entry of a Postgres index holds about 2,700 bytes. A job's repository may take 500 of them.
const maxJobAndBuildBytes = 2170

// storedBuild shortens a build's id where it would not fit beside its job's name, which takes hundreds of characters
// of three or four bytes each. A hash of the whole keeps two such ids apart.
func storedBuild(job, build string) string {
	room := maxJobAndBuildBytes - len(job)
	if len(build) <= room {
		return build
	}
	hash := sha256.Sum256([]byte(build))
	mark := fmt.Sprintf("…%x", hash[:8])
	if room < len(mark) {
		return build
	}
	return strings.ToValidUTF8(build[:room-len(mark)], "") + mark
}
