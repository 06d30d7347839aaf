package issuefile

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// This many rows of a Parquet file are in memory at once.
const parquetBatch = 2000

func parquetRows(from *os.File, visit func(row) error) (err error) {
	damaged := func(cause any) error {
		return &FormatError{fmt.Sprint("the Parquet file is cut off or damaged: ", cause)}
	}
	// The library panics on some damage.
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(cause)
		}
	}()
	batches, err := openParquet(from)
	if err != nil {
		return damaged(err)
	}
	defer batches.Release()
	for number := 1; batches.Next(); {
		batch := batches.RecordBatch()
		for i := range int(batch.NumRows()) {
			object := make(map[string]any, batch.NumCols())
			for c, column := range batch.Columns() {
				object[batch.ColumnName(c)] = arrowValue(column, i)
			}
			if err := visit(row{place: fmt.Sprint("row ", number), fields: flatten(object)}); err != nil {
				return err
			}
			number++
		}
	}
	if err := batches.Err(); err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a file cut short.
		return damaged(err)
	}
	return nil
}

func openParquet(from *os.File) (pqarrow.RecordReader, error) {
	parquet, err := file.NewParquetReader(from)
	if err != nil {
		return nil, err
	}
	reader, err := pqarrow.NewFileReader(parquet, pqarrow.ArrowReadProperties{BatchSize: parquetBatch}, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	return reader.GetRecordReader(context.Background(), nil, nil)
}

// arrowValue is a value as JSON would have given it.
func arrowValue(column arrow.Array, i int) any {
	if column.IsNull(i) {
		return nil
	}
	switch column := column.(type) {
	case interface{ Value(int) string }:
		return column.Value(i)
	case interface{ Value(int) []byte }:
		return string(column.Value(i))
	case *array.Timestamp:
		return column.Value(i).ToTime(column.DataType().(*arrow.TimestampType).Unit).Format(time.RFC3339Nano)
	case *array.Float64:
		return json.Number(fmt.Sprintf("%.17g", column.Value(i)))
	case *array.Dictionary:
		return arrowValue(column.Dictionary(), column.GetValueIndex(i))
	case *array.Struct:
		object := map[string]any{}
		for f, field := range column.DataType().(*arrow.StructType).Fields() {
			object[field.Name] = arrowValue(column.Field(f), i)
		}
		return object
	case array.ListLike:
		list := []any{}
		for at, end := column.ValueOffsets(i); at < end; at++ {
			list = append(list, arrowValue(column.ListValues(), int(at)))
		}
		return list
	}
	return column.ValueStr(i)
}
