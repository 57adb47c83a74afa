package manifest

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// A row group is held in memory until it is written, so it ends at either bound.
const (
	groupRows  = 8192
	groupBytes = 4 << 20
)

// orderedGroup keeps the order of its columns, which a parquet.Group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func schemaOf(columns []Column) *parquet.Schema {
	group := orderedGroup{Group: parquet.Group{}}
	for _, column := range columns {
		node := parquet.Int(64)
		switch column.Type {
		case String:
			// Plain is the one encoding of strings that every reader has.
			node = parquet.Encoded(parquet.String(), &parquet.Plain)
		case Boolean:
			node = parquet.Leaf(parquet.BooleanType)
		case Timestamp:
			node = parquet.Timestamp(parquet.Millisecond)
		}
		node = parquet.Optional(node)
		group.Group[column.Name] = node
		group.fields = append(group.fields, parquet.Group{column.Name: node}.Fields()[0])
	}
	return parquet.NewSchema("custody", group)
}

// A ParquetWriter writes rows as one Parquet file.
type ParquetWriter struct {
	writer  *parquet.GenericWriter[any]
	columns []Column
	// The library takes rows much faster in batches. Values point into packed.
	packed Row
	values []parquet.Value
	batch  []parquet.Row
	// The size of the row group so far.
	rows, bytes int
}

// NewParquetWriter starts a file with these columns.
func NewParquetWriter(w io.Writer, columns []Column) *ParquetWriter {
	return &ParquetWriter{columns: columns, writer: parquet.NewGenericWriter[any](w, schemaOf(columns),
		parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1), parquet.PageBufferSize(32<<10),
		// Page statistics would repeat a long subject or address list in full.
		parquet.DataPageStatistics(false))}
}

// Write adds a row that has the writer's columns.
func (w *ParquetWriter) Write(row Row) error {
	w.packed = append(w.packed, row...)
	w.rows, w.bytes = w.rows+1, w.bytes+len(row)
	full := w.rows == groupRows || w.bytes >= groupBytes
	if !full && len(w.packed) < 32<<10 {
		return nil
	}
	if err := w.writeBatch(); err != nil || !full {
		return err
	}
	w.rows, w.bytes = 0, 0
	return w.writer.Flush()
}

func (w *ParquetWriter) writeBatch() error {
	w.values = w.values[:0]
	for rest := w.packed; len(rest) > 0; {
		for i, column := range w.columns {
			var packed []byte
			packed, rest = rest.next()
			value, defined := parquet.Value{}, 1
			switch {
			case packed == nil:
				defined = 0
			case column.Type == String:
				value = parquet.ByteArrayValue(packed)
			case column.Type == Boolean:
				value = parquet.BooleanValue(numberOf(packed) != 0)
			default:
				value = parquet.Int64Value(numberOf(packed))
			}
			w.values = append(w.values, value.Level(0, defined, i))
		}
	}
	w.batch = w.batch[:0]
	for values := range slices.Chunk(w.values, len(w.columns)) {
		w.batch = append(w.batch, values)
	}
	_, err := w.writer.WriteRows(w.batch)
	w.packed = w.packed[:0]
	return err
}

// Close ends the file.
func (w *ParquetWriter) Close() error {
	if err := w.writeBatch(); err != nil {
		return err
	}
	return w.writer.Close()
}

// ReadParquet yields the rows of a file that must have exactly these columns. A
// row is valid until the next. An error ends the sequence.
func ReadParquet(r io.ReaderAt, size int64, columns []Column) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var file *parquet.File
		if err := guard(func() (err error) {
			file, err = openParquet(r, size, columns)
			return err
		}); err != nil {
			yield(nil, err)
			return
		}
		reader := groupReader{columns: columns, batch: make([]parquet.Row, 64)}
		for _, group := range file.RowGroups() {
			if !reader.read(group, yield) {
				return
			}
		}
	}
}

func openParquet(r io.ReaderAt, size int64, columns []Column) (*parquet.File, error) {
	if err := vetParquet(r, size); err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	if !parquet.EqualNodes(file.Schema(), schemaOf(columns)) {
		return nil, errors.New("its columns are not those of the format")
	}
	// An engine answers count(*) from these numbers alone.
	var rows int64
	for _, group := range file.RowGroups() {
		rows += group.NumRows()
	}
	if rows != file.NumRows() {
		return nil, fmt.Errorf("it declares %d rows and its row groups %d", file.NumRows(), rows)
	}
	return file, nil
}

type groupReader struct {
	columns []Column
	batch   []parquet.Row
	row     Row
}

func (g *groupReader) read(group parquet.RowGroup, yield func(Row, error) bool) bool {
	var rows parquet.Rows
	err := guard(func() error {
		rows = group.Rows()
		return nil
	})
	if err == nil {
		defer rows.Close()
	}
	left := group.NumRows()
	for err == nil {
		var n int
		err = guard(func() (err error) {
			n, err = rows.ReadRows(g.batch)
			return err
		})
		left -= int64(n)
		if left < 0 || left > 0 && (errors.Is(err, io.EOF) || err == nil && n == 0) {
			n, err = 0, errors.New("a row group does not hold as many rows as it declares")
		} else if err == nil && n == 0 {
			err = io.EOF
		}
		for _, values := range g.batch[:n] {
			if len(values) != len(g.columns) {
				err = errors.New("a row lacks some of its columns")
				break
			}
			if !yield(g.pack(values), nil) {
				return false
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		yield(nil, err)
	}
	return errors.Is(err, io.EOF)
}

func (g *groupReader) pack(values parquet.Row) Row {
	row := g.row[:0]
	for _, value := range values {
		switch {
		case value.IsNull():
			row = row.null()
		case value.Kind() == parquet.ByteArray:
			row = appendText(row, value.ByteArray())
		case value.Kind() == parquet.Boolean:
			row = row.flag(value.Boolean())
		default:
			row = row.number(value.Int64())
		}
	}
	g.row = row
	return row
}

// guard turns a panic into an error: the library trusts a file's structure, and
// the file may be the very thing in dispute.
func guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its structure is damaged: %v", cause)
		}
	}()
	return f()
}
