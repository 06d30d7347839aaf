package tabular

import (
	"encoding/json"
	"io"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// batchWriter is what Arrow's and Parquet's writers share.
type batchWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

type arrowWriter struct {
	batchWriter
	schema  *arrow.Schema
	columns []column
	adders  []adder
}

// adder appends a value that is not null to the builder of its type.
type adder func(array.Builder, reflect.Value)

func newArrowWriter(out io.Writer, columns []column) *arrowWriter {
	fields, adders := fieldsOf(columns)
	schema := arrow.NewSchema(fields, nil)
	return &arrowWriter{ipc.NewWriter(out, ipc.WithSchema(schema)), schema, columns, adders}
}

func newParquetWriter(out io.Writer, columns []column) (Writer, error) {
	fields, adders := fieldsOf(columns)
	schema := arrow.NewSchema(fields, nil)
	// The library would close an out that can be closed.
	file, err := pqarrow.NewFileWriter(schema, struct{ io.Writer }{out},
		parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy)), pqarrow.DefaultWriterProps())
	return &arrowWriter{file, schema, columns, adders}, err
}

func (w *arrowWriter) Write(rows reflect.Value) error {
	if rows.Len() == 0 {
		return nil
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, w.schema)
	defer builder.Release()
	for i, c := range w.columns {
		for n := range rows.Len() {
			add(builder.Field(i), w.adders[i], c.of(rows.Index(n)))
		}
	}
	batch := builder.NewRecordBatch()
	defer batch.Release()
	return w.batchWriter.Write(batch)
}

func add(to array.Builder, adder adder, value reflect.Value) {
	if value = reflect.Indirect(value); value.IsValid() {
		adder(to, value)
	} else {
		to.AppendNull()
	}
}

func fieldsOf(columns []column) (fields []arrow.Field, adders []adder) {
	for _, c := range columns {
		kind, adder := typeOf(c.Type)
		fields, adders = append(fields, arrow.Field{Name: c.name, Type: kind, Nullable: true}), append(adders, adder)
	}
	return fields, adders
}

func typeOf(t reflect.Type) (arrow.DataType, adder) {
	if t == reflect.TypeFor[time.Time]() {
		return arrow.FixedWidthTypes.Timestamp_us, func(b array.Builder, v reflect.Value) {
			at, _ := reflect.TypeAssert[time.Time](v)
			b.(*array.TimestampBuilder).Append(arrow.Timestamp(at.UnixMicro()))
		}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return typeOf(t.Elem())
	case reflect.String:
		return arrow.BinaryTypes.String, func(b array.Builder, v reflect.Value) { b.(*array.StringBuilder).Append(v.String()) }
	case reflect.Bool:
		return arrow.FixedWidthTypes.Boolean, func(b array.Builder, v reflect.Value) { b.(*array.BooleanBuilder).Append(v.Bool()) }
	case reflect.Int, reflect.Int16, reflect.Int32, reflect.Int64:
		return arrow.PrimitiveTypes.Int64, func(b array.Builder, v reflect.Value) { b.(*array.Int64Builder).Append(v.Int()) }
	case reflect.Float64:
		return arrow.PrimitiveTypes.Float64, func(b array.Builder, v reflect.Value) { b.(*array.Float64Builder).Append(v.Float()) }
	case reflect.Slice:
		kind, adder := typeOf(t.Elem())
		return arrow.ListOf(kind), func(b array.Builder, v reflect.Value) {
			list := b.(*array.ListBuilder)
			list.Append(true)
			for i := range v.Len() {
				add(list.ValueBuilder(), adder, v.Index(i))
			}
		}
	case reflect.Struct:
		columns := columnsOf(t)
		fields, adders := fieldsOf(columns)
		return arrow.StructOf(fields...), func(b array.Builder, v reflect.Value) {
			b.(*array.StructBuilder).Append(true)
			for i, c := range columns {
				add(b.(*array.StructBuilder).FieldBuilder(i), adders[i], c.of(v))
			}
		}
	}
	return arrow.BinaryTypes.String, func(b array.Builder, v reflect.Value) { b.(*array.StringBuilder).Append(jsonOf(v)) }
}

func jsonOf(value reflect.Value) string {
	text, _ := json.Marshal(value.Interface()) // Rows are the API's, which always encode.
	return string(text)
}
