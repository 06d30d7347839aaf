package api

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/zeebo/xxh3"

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

// pageOfWhole pages a list that is always made whole, being short.
func pageOfWhole[Out any](call *listCall, whole func() (Out, error)) (out Out, err error) {
	given := call.Query("limit")
	if given == "" && call.Query("cursor") == "" {
		return whole()
	}
	limit := maxItems
	if given != "" {
		if limit, err = strconv.Atoi(given); err != nil || limit < 1 || limit > maxItems {
			return out, invalid("query.limit", given, "expected a whole number from 1 to 1000")
		}
	}
	c, err := Paged{Cursor: call.Query("cursor")}.cursor()
	if err == nil {
		out, err = whole()
	}
	if err != nil {
		return out, err
	}
	return any(out).(anyList).window(c, limit).(Out), nil
}

// window is a page of a whole list. Its cursor names the items on both sides of the cut, so that it
// holds while others come and go, and has their place for when both have gone.
func (l List[T]) window(after cursor, limit int) any {
	placeOf := func(key int64) int { return slices.IndexFunc(l.Items, func(item T) bool { return keyOf(item) == key }) }
	start := min(max(0, int(after.Rank)), len(l.Items))
	if start == 0 || keyOf(l.Items[start-1]) != after.ID {
		if at := placeOf(after.ID); at >= 0 {
			start = at + 1
		} else if at := placeOf(after.Through); at >= 0 {
			start = at
		}
	}
	if end := start + limit; end < len(l.Items) {
		l.Items, l.Next = l.Items[:end], cursor{Rank: int32(end), ID: keyOf(l.Items[end-1]), Through: keyOf(l.Items[end])}.encoded()
	}
	l.Items = l.Items[start:]
	return l
}

// keyOf tells an item from the others of its list, whatever its counts have become. It is never 0.
func keyOf(item any) int64 {
	var names []any
	if fields := reflect.ValueOf(item); fields.Kind() == reflect.Struct {
		for _, name := range []string{"ID", "Cluster", "Number", "Name", "Job", "Owner", "Day", "Location"} {
			if field := reflect.Indirect(fields.FieldByName(name)); field.IsValid() {
				names = append(names, field.Interface())
			}
		}
	}
	if names == nil {
		names = []any{item}
	}
	encoded, _ := json.Marshal(names) // It is about to be sent as JSON.
	return int64(xxh3.Hash(encoded) | 1)
}
