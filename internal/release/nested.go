package release

import (
	"cmp"
	"slices"
	"strings"
)

// readNested reads an item with those below it. A nested item with a pull request is an entry of its own,
// and any other belongs to the nearest such above it, or else to the outermost.
func (r *changelogReader) readNested(b block) {
	type child struct {
		block
		entry Entry
	}
	var own []*child
	// above are the items that the one being read is nested in, the nearest last.
	above := []*child{{b, r.read(b.text)}}
	for i, nested := range b.nested {
		for len(above) > 1 && above[len(above)-1].depth >= nested.depth {
			above = above[:len(above)-1]
		}
		c := &child{nested, r.read(nested.text)}
		holder := -1
		for _, parent := range above {
			holder = max(holder, slices.Index(own, parent))
		}
		// A last item may only carry the credit of the whole.
		closesParent := i == len(b.nested)-1 && len(own) == 0 && !pullLink.MatchString(b.text) && !strings.HasSuffix(c.entry.Text, ":")
		switch {
		case pullLink.MatchString(nested.text) && !closesParent:
			for _, parent := range slices.Backward(above) {
				c.entry.inherit(parent.entry)
			}
			own = append(own, c)
		case holder >= 0:
			text, _ := r.plain(nested.text)
			own[holder].entry.Text += " • " + text
		default:
			b.text += "\n• " + nested.text
		}
		above = append(above, c)
	}
	r.add(b, r.read(b.text))
	for _, c := range own {
		r.add(c.block, c.entry)
	}
}

// inherit gives a nested entry its parent's component. An entry that is only a component's name takes its parent's text instead.
func (e *Entry) inherit(parent Entry) {
	name, parentName := soleName(e.Text), soleName(parent.Text)
	isName := strings.HasSuffix(e.Text, ":") || strings.HasSuffix(parent.Text, ":") && !strings.Contains(e.Text, " ") && !strings.HasSuffix(e.Text, ".")
	if e.Component == "" && name != "" && isName && parentName == "" {
		e.Component, e.Text = name, parent.Text
	}
	e.Component = cmp.Or(e.Component, parent.Component, parentName)
}

// soleName is the text of an item such as "scheduler:", which only names what is nested in it.
func soleName(text string) string {
	name, rest := cutComponent(strings.TrimSuffix(text, ":") + ": ")
	if rest != "" {
		return ""
	}
	return name
}
