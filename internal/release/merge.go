package release

import (
	"cmp"
	"slices"
)

// Merge makes one release of each version that several documents describe, newest first. The fullest
// description leads, and the others add the entries and the authors that it lacks.
func Merge(described []Release) []Release {
	described = slices.Clone(described)
	slices.SortStableFunc(described, func(a, b Release) int { return len(b.Entries) - len(a.Entries) })
	var merged []Release
	places := map[string]int{}
	for _, release := range described {
		at, known := places[Key(release.Version)]
		if !known {
			release.Entries = slices.Clone(release.Entries)
			places[Key(release.Version)], merged = len(merged), append(merged, release)
			continue
		}
		into := &merged[at]
		if release.URL != "" { // GitHub has the tag's spelling and the time of day.
			into.Version, into.URL, into.Date = release.Version, release.URL, release.Date
		}
		into.Date = cmp.Or(into.Date, release.Date)
		into.Entries = mergeEntries(into.Entries, release.Entries)
	}
	slices.SortFunc(merged, func(a, b Release) int { return Compare(b.Version, a.Version) })
	return merged
}

func mergeEntries(entries, others []Entry) []Entry {
	byPull, texts := map[int]int{}, map[string]bool{}
	// Running text differs with its links and code, so its start stands for it.
	textKey := func(e Entry) string {
		key := nameKey(e.Text)
		if e.Kind == Highlight || e.Kind == Prose {
			return key[:min(len(key), 40)]
		}
		return cmp.Or(key, e.Text)
	}
	for i, e := range entries {
		texts[textKey(e)] = true
		for _, n := range e.Pulls {
			byPull[n] = i + 1
		}
	}
	for _, e := range others {
		switch {
		case slices.ContainsFunc(e.Pulls, func(n int) bool { return byPull[n] == 0 }), len(e.Pulls) == 0 && !texts[textKey(e)]:
			entries = append(entries, e)
		case len(e.Pulls) > 0 && len(entries[byPull[e.Pulls[0]]-1].Authors) == 0:
			entries[byPull[e.Pulls[0]]-1].Authors = e.Authors
		}
	}
	return entries
}

// Previous is the release before a tag, or empty: the greatest of the same product below it. Early
// releases count only for another early one, so that a final release covers them.
func Previous(tags []string, tag string) (previous string) {
	v := ParseVersion(tag)
	for _, other := range tags {
		o := ParseVersion(other)
		if v.Numbered && o.Numbered && o.Prefix == v.Prefix && (v.IsEarly() || !o.IsEarly()) && Compare(other, tag) < 0 && (previous == "" || Compare(other, previous) > 0) {
			previous = other
		}
	}
	return previous
}
