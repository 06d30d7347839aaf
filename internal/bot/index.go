package bot

import "cmp"

// bySignature indexes the entries that pass a test. A later one replaces an earlier.
type bySignature map[string]Entry

func index(entries []Entry, keep func(Entry) bool) bySignature {
	indexed := bySignature{}
	for _, entry := range entries {
		if entry.Action == File && keep(entry) {
			for _, signature := range entry.Signatures {
				indexed[signature] = entry
			}
		}
	}
	return indexed
}

// find returns the latest entry that has one of the signatures. Issues are in the order of their numbers.
func (b bySignature) find(signatures []string) (latest Entry, found bool) {
	for _, signature := range signatures {
		if entry, ok := b[signature]; ok && (!found || cmp.Or(entry.Issue-latest.Issue, entry.At.Compare(latest.At)) > 0) {
			latest, found = entry, true
		}
	}
	return latest, found
}
