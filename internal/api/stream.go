package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/text/tabular"
)

// anyList is a List of any kind.
type anyList interface {
	rows() (items reflect.Value, next *string)
	window(after cursor, limit int) any
}

func (l List[T]) rows() (reflect.Value, *string) { return reflect.ValueOf(l.Items), l.Next }

type humaContext = huma.Context

// listCall is a request for a list. Once a file has been sent, the library's own reply goes nowhere.
type listCall struct {
	humaContext
	sent bool
}

type listCallKey struct{}

func (c *listCall) Context() context.Context {
	return context.WithValue(c.humaContext.Context(), listCallKey{}, c)
}

// Unwrap lets the adapter find its own context.
func (c *listCall) Unwrap() huma.Context { return c.humaContext }

func (c *listCall) SetStatus(code int) {
	if !c.sent {
		c.humaContext.SetStatus(code)
	}
}

func (c *listCall) SetHeader(name, value string) {
	if !c.sent {
		c.humaContext.SetHeader(name, value)
	}
}

func (c *listCall) BodyWriter() io.Writer {
	if c.sent {
		return io.Discard
	}
	return c.humaContext.BodyWriter()
}

// isFile reports whether a list is being streamed, so that its pages may be larger than any limit.
func isFile(ctx context.Context) bool {
	call, is := ctx.Value(listCallKey{}).(*listCall)
	return is && call.format() != ""
}

func (c *listCall) format() string {
	if format := c.Query("format"); format != "json" {
		return format
	}
	return ""
}

// describeList gives a list's operation its formats and, unless it pages by itself, its limit and cursor.
func describeList(operation *huma.Operation, pagesItself bool) {
	parameter := func(name, about string, schema huma.Schema) {
		operation.Parameters = append(operation.Parameters, &huma.Param{Name: name, In: "query", Description: about, Schema: &schema})
	}
	parameter("format", "Any but json streams every row, whatever limit and cursor say.", huma.Schema{Type: "string", Enum: []any{"json", "arrow", "parquet", "csv"}})
	if !pagesItself {
		parameter("limit", "The most items to return. The default is all.", huma.Schema{Type: "integer", Minimum: new(1.0), Maximum: new(float64(maxItems))})
		parameter("cursor", "The next of the page before.", huma.Schema{Type: "string"})
	}
	operation.Middlewares = append(operation.Middlewares, func(ctx huma.Context, next func(huma.Context)) { next(&listCall{humaContext: ctx}) })
}

const maxItems = 1000

func pagesItself[In any]() bool {
	_, has := reflect.TypeFor[In]().FieldByName("Cursor")
	return has
}

// serveList answers with a page, or streams all pages as a file.
func serveList[In, Out any](ctx context.Context, s *server, operation string, in In, page func(In) (Out, error)) (out Out, err error) {
	call := ctx.Value(listCallKey{}).(*listCall)
	format := call.format()
	switch {
	case format == "" && pagesItself[In]():
		return page(in)
	case format == "":
		return pageOfWhole(call, func() (Out, error) { return page(in) })
	case tabular.MediaTypes[format] == "":
		return out, invalid("query.format", format, "use json, arrow, parquet or csv")
	}
	pageAt := func(cursor string) (Out, error) {
		if fields := reflect.ValueOf(&in).Elem(); pagesItself[In]() {
			fields.FieldByName("Cursor").SetString(cursor)
			fields.FieldByName("Limit").SetInt(maxItems)
		}
		return page(in)
	}
	if out, err = pageAt(""); err != nil {
		return out, err
	}
	call.SetHeader("Content-Type", tabular.MediaTypes[format])
	call.SetHeader("Content-Disposition", fmt.Sprintf(`attachment; filename="%s.%s"`, operation, format))
	call.SetStatus(http.StatusOK)
	file := call.BodyWriter()
	call.sent = true
	if err := writePages(file, format, any(out).(anyList), func(cursor string) (anyList, error) {
		list, err := pageAt(cursor)
		return any(list).(anyList), err
	}); err != nil {
		_ = s.problem(ctx, operation, err)
		panic(http.ErrAbortHandler) // A broken connection keeps a part from passing for the whole.
	}
	return *new(Out), nil
}

func writePages(out io.Writer, format string, list anyList, pageAt func(cursor string) (anyList, error)) error {
	rows, next := list.rows()
	file, err := tabular.NewWriter(out, format, rows.Type().Elem())
	for err == nil {
		if err = file.Write(rows); err != nil || next == nil {
			break
		}
		if list, err = pageAt(*next); err == nil {
			rows, next = list.rows()
		}
	}
	if err != nil {
		return err
	}
	return file.Close()
}
