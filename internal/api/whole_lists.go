package api

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"
)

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
