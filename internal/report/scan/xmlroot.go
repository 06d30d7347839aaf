package scan

import (
	"bytes"
	"slices"
)

// XMLRoot finds the first element in head, or gives offset -1. Since a banner may come first,
// a tag counts only if it opens a line or follows a declaration or comment.
func XMLRoot(head []byte) (name string, offset int) {
	inProlog := false
	for ; ; offset++ {
		i := bytes.IndexByte(head[offset:], '<')
		if i < 0 {
			return "", -1
		}
		offset += i
		switch rest := head[offset:]; {
		case HasPrefix(rest, "<!--"):
			end := bytes.Index(rest, []byte("-->"))
			if end < 0 {
				return "", -1
			}
			offset += end
			inProlog = true
		case HasPrefix(rest, "<?"), HasPrefix(rest, "<!"):
			inProlog = true
		case len(rest) > 1 && isNameStart(rest[1]) && (inProlog || opensLine(head, offset)):
			// The name may be cut off; and a code fence makes it Markdown that quotes a document.
			if 1+nameLength(rest[1:]) == len(rest) || bytes.Contains(head[:offset], []byte("```")) {
				return "", -1
			}
			return string(TagName(rest)), offset
		}
	}
}

// XMLBegins is the offset of the document in head if isRoot accepts its root, or else -1.
func XMLBegins(head []byte, isRoot func(name string) bool) int {
	name, offset := XMLRoot(head)
	if offset >= 0 && !isRoot(name) {
		// The tag may have been a line of the banner, if the declaration is still to come.
		skip := bytes.Index(head[offset:], []byte("\n<?xml "))
		if skip < 0 {
			return -1
		}
		skip += offset
		name, offset = XMLRoot(head[skip:])
		offset += skip
	}
	if !isRoot(name) {
		return -1
	}
	return offset
}

func opensLine(text []byte, offset int) bool {
	before := bytes.TrimRight(text[:offset], " \t\x00\ufeff")
	return len(before) == 0 || before[len(before)-1] == '\n' || before[len(before)-1] == '\r'
}

// RootedAt recognises a document by the name of its root.
func RootedAt(roots ...string) func(head []byte) int {
	return func(head []byte) int {
		return XMLBegins(head, func(name string) bool { return slices.Contains(roots, name) })
	}
}
