package query

import (
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// CachedEntries counts a project's entries in all caches.
func (q *Reader) CachedEntries(projectID int32) (count int) {
	owners := slices.Concat(slices.Collect(maps.Keys(q.projects)),
		lists.Map(q.views.Keys(), func(v *view) int32 { return v.ProjectID }),
		lists.Map(q.sets.Keys(), func(k setKey) int32 { return k.projectID }),
		lists.Map(q.symptoms.hashes.Keys(), func(k symptomKey) int32 { return k.projectID }),
		lists.Map(q.symptoms.byHash.Keys(), func(k symptomHash) int32 { return k.projectID }),
		lists.Map(q.blockers.Keys(), func(k redPullKey) int32 { return k.projectID }))
	return len(slices.DeleteFunc(owners, func(id int32) bool { return id != projectID }))
}

// LimitExamples bounds the bytes of examples that it keeps in memory for a project.
func (q *Reader) LimitExamples(bytes int) { q.exampleBytes = bytes }
