package web

// list is a page of rows, with the address of the next if there is one.
type list[T any] struct {
	Rows []T
	Next string
}

// trim cuts a list that was fetched one longer than a page, and reports whether there is more.
func trim[T any](items []T) ([]T, bool) {
	return items[:min(len(items), pageSize)], len(items) > pageSize
}

// skipping makes a page of rows that were fetched one longer than a page, after skip others.
func skipping[T any](p *page, rows []T, skip int) list[T] {
	rows, more := trim(rows)
	if more {
		return list[T]{rows, p.With("skip", skip+pageSize)}
	}
	return list[T]{Rows: rows}
}

// firstOf is the start of a list that may be long.
type firstOf[T any] struct {
	Rows        []T
	More, Total int
}

func startOf[T any](rows []T, total int) firstOf[T] {
	return firstOf[T]{rows, total - len(rows), total}
}

func first[T any](items []T, limit int) firstOf[T] {
	return startOf(items[:min(limit, len(items))], len(items))
}
