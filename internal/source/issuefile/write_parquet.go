package issuefile

import (
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/flakeline/flakeline/internal/ci"
)

// parquetWriter makes a row group of each Write.
type parquetWriter struct {
	*pqarrow.FileWriter
	schema *arrow.Schema
}

func newParquetWriter(out io.Writer) (Writer, error) {
	schema := arrow.NewSchema(each(columnsOf(ci.IssueRecord{}), func(c column) arrow.Field {
		return arrow.Field{Name: c.name, Type: arrowTypeOf(c.value), Nullable: true}
	}), nil)
	// The library would close an out that can be closed.
	file, err := pqarrow.NewFileWriter(schema, struct{ io.Writer }{out},
		parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithStats(false)), pqarrow.DefaultWriterProps())
	return parquetWriter{file, schema}, err
}

func arrowTypeOf(value any) arrow.DataType {
	switch value.(type) {
	case int64:
		return arrow.PrimitiveTypes.Int64
	case bool:
		return arrow.FixedWidthTypes.Boolean
	case time.Time:
		return arrow.FixedWidthTypes.Timestamp_us
	case []string:
		return arrow.ListOf(arrow.BinaryTypes.String)
	}
	return arrow.BinaryTypes.String
}

func (w parquetWriter) Write(records []ci.IssueRecord) error {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, w.schema)
	defer builder.Release()
	for _, record := range records {
		for i, c := range columnsOf(record) {
			if !appendKnown(builder.Field(i), c.value) {
				builder.Field(i).AppendNull()
			}
		}
	}
	batch := builder.NewRecordBatch()
	defer batch.Release()
	return w.FileWriter.Write(batch)
}

func appendKnown(to array.Builder, value any) (known bool) {
	switch value := value.(type) {
	case string:
		if known = value != ""; known {
			to.(*array.StringBuilder).Append(value)
		}
	case int64:
		if known = value != 0; known {
			to.(*array.Int64Builder).Append(value)
		}
	case bool:
		to.(*array.BooleanBuilder).Append(value)
		known = true
	case time.Time:
		if known = !value.IsZero(); known {
			to.(*array.TimestampBuilder).Append(arrow.Timestamp(value.UnixMicro()))
		}
	case []string:
		if known = value != nil; known {
			list := to.(*array.ListBuilder)
			list.Append(true)
			list.ValueBuilder().(*array.StringBuilder).AppendValues(value, nil)
		}
	}
	return known
}
