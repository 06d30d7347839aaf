package web

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/text/words"
)

// A quote in text is escaped, so this matches only inside a tag.
var fieldValue = regexp.MustCompile(` value="[^"]*"`)

// showDirectionMarks works on a whole page, so that no template can forget it. A field's value keeps its marks, as the browser sends it back.
func showDirectionMarks(page string) string {
	if !strings.ContainsFunc(page, words.IsDirectionMark) {
		return page
	}
	return words.ShowDirectionMarks(fieldValue.ReplaceAllStringFunc(page, func(attribute string) string {
		var out strings.Builder
		for _, r := range attribute {
			if words.IsDirectionMark(r) {
				fmt.Fprintf(&out, "&#x%X;", r)
			} else {
				out.WriteRune(r)
			}
		}
		return out.String()
	}))
}
