package web

import (
	"bytes"
	"html/template"
	"net/url"
	"regexp"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/flakeline/flakeline/internal/text/words"
)

var converter = goldmark.New(
	goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignNone)), extension.Strikethrough, extension.Linkify),
	goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(tamed{}, 1))))

// markdown shows a text much as GitHub would, within a size that lets a page hold several.
func markdown(text string, maxBytes int) template.HTML {
	if len(text) > maxBytes {
		text = string(bytes.ToValidUTF8([]byte(text[:maxBytes]), nil)) + "\n\n[… " + words.Number(len(text)-maxBytes) + " bytes left out …]"
	}
	var out bytes.Buffer
	if converter.Convert([]byte(text), &out) != nil {
		return template.HTML("<pre>" + template.HTMLEscapeString(text) + "</pre>")
	}
	page := bytes.ReplaceAll(out.Bytes(), []byte("<pre>"), []byte(`<pre tabindex="0">`))
	return template.HTML(page) // The converter escapes all text, and tamed all HTML.
}

// tamed shows HTML as text and images as links, and keeps headings out of the page's outline.
type tamed struct{}

func (tamed) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindHeading, func(w util.BufWriter, _ []byte, _ ast.Node, entering bool) (ast.WalkStatus, error) {
		return write(w, entering, `<p class="title">`, "</p>")
	})
	r.Register(ast.KindImage, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		return writeLink(w, entering, node.(*ast.Image).Destination, "image ")
	})
	r.Register(ast.KindLink, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !node.HasChildren() {
			return ast.WalkSkipChildren, nil
		}
		return writeLink(w, entering, node.(*ast.Link).Destination, "")
	})
	r.Register(ast.KindRawHTML, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		return write(w, entering, asText(node.(*ast.RawHTML).Segments.Value(source)), "")
	})
	r.Register(ast.KindHTMLBlock, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		block := node.(*ast.HTMLBlock)
		raw := block.Lines().Value(source)
		if block.HasClosure() {
			raw = append(raw, block.ClosureLine.Value(source)...)
		}
		return write(w, entering, "<p>"+asText(raw)+"</p>", "")
	})
}

func write(w util.BufWriter, entering bool, opening, closing string) (ast.WalkStatus, error) {
	if !entering {
		opening = closing
	}
	_, err := w.WriteString(opening)
	return ast.WalkContinue, err
}

// writeLink links only to other sites. A relative address means something only on GitHub.
func writeLink(w util.BufWriter, entering bool, destination []byte, label string) (ast.WalkStatus, error) {
	address, err := url.Parse(string(util.UnescapePunctuations(util.ResolveEntityNames(destination))))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" {
		return write(w, entering, label, "")
	}
	return write(w, entering, `<a rel="nofollow" href="`+template.HTMLEscapeString(address.String())+`">`+label, "</a>")
}

// GitHub shows neither comments nor these tags, and they hold no words.
var unseenHTML = regexp.MustCompile(`(?is)<!--.*?-->|</?(?:details|summary|br|sub|sup)(?: open)? ?/?>`)

func asText(raw []byte) string {
	return template.HTMLEscapeString(string(unseenHTML.ReplaceAll(raw, nil)))
}
