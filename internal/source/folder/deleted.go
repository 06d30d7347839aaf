package folder

import (
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// withoutDeleted leaves out of a run the files that were deleted with another, so that a regrouping
// does not bring them back. Files that have been written anew since stay.
func withoutDeleted(id string, files []blob.Object, receipts map[string]ci.Receipt, sharded map[string]string) []blob.Object {
	if id != shardsID {
		if !receipts[shardsID].Deleted {
			return files
		}
		return slices.DeleteFunc(slices.Clone(files), func(file blob.Object) bool { return blob.StoredVersion(sharded, file) == file.Version })
	}
	ofDeleted := map[string][]blob.Object{}
	for _, file := range files {
		if own := ownID(file); receipts[own].Deleted {
			ofDeleted[own] = append(ofDeleted[own], file)
		}
	}
	unchanged := map[string]bool{}
	for own, files := range ofDeleted {
		unchanged[own] = strings.Contains(receipts[own].Fingerprint, blob.Fingerprint(files))
	}
	return slices.DeleteFunc(slices.Clone(files), func(file blob.Object) bool { return unchanged[ownID(file)] })
}

// ownID is the run that a file belongs to unless it is a shard.
func ownID(file blob.Object) string {
	top, _, _ := strings.Cut(file.Name, "/")
	return idOf(top)
}
