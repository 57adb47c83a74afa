package manifest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"time"
)

// A field binds a column to a variable. An empty string, a nil pointer, a zero
// time and an int64 of 0 are null.
type field struct {
	name     string
	variable any
}

// A count is a number whose 0 is a value.
type count int64

func columnsOf(fields []field) []Column {
	columns := make([]Column, len(fields))
	for i, f := range fields {
		columns[i] = Column{f.name, Bigint}
		switch f.variable.(type) {
		case *string:
			columns[i].Type = String
		case *bool:
			columns[i].Type = Boolean
		case *time.Time:
			columns[i].Type = Timestamp
		}
	}
	return columns
}

// A Row is the values of one row, packed for sorting and comparing: two rows say
// the same exactly when their bytes are equal. It is never stored in an export.
//
// Each value is 0 for null, or its length plus 1 and then its bytes: a string's
// own, or a varint for the other types.
type Row []byte

func (r Row) null() Row { return append(r, 0) }

func (r Row) number(n int64) Row {
	at := len(r)
	r = binary.AppendVarint(append(r, 0), n)
	r[at] = byte(len(r) - at)
	return r
}

func (r Row) flag(set bool) Row {
	if set {
		return r.number(1)
	}
	return r.number(0)
}

func appendText[S string | []byte](r Row, s S) Row {
	return append(binary.AppendUvarint(r, uint64(len(s))+1), s...)
}

// next splits off the first value, which is nil for null.
func (r Row) next() (value []byte, rest Row) {
	length, n := binary.Uvarint(r)
	if length == 0 {
		return nil, r[n:]
	}
	end := n + int(length) - 1
	return r[n:end], r[end:]
}

// first returns the row's first n values.
func (r Row) first(n int) Row {
	rest := r
	for range n {
		_, rest = rest.next()
	}
	return r[:len(r)-len(rest)]
}

func numberOf(value []byte) int64 {
	n, _ := binary.Varint(value)
	return n
}

func encode(row Row, fields []field) Row {
	for _, f := range fields {
		before := len(row)
		switch v := f.variable.(type) {
		case *string:
			if *v != "" {
				row = appendText(row, *v)
			}
		case *count:
			row = row.number(int64(*v))
		case *int64:
			if *v != 0 {
				row = row.number(*v)
			}
		case **int64:
			if *v != nil {
				row = row.number(**v)
			}
		case *bool:
			row = row.flag(*v)
		case *time.Time:
			if !v.IsZero() {
				row = row.number(v.UnixMilli())
			}
		}
		if len(row) == before {
			row = row.null()
		}
	}
	return row
}

// decode sets the fields that are not null.
func decode(row Row, fields []field) {
	// One copy serves all of the row's strings.
	text := string(row)
	for _, f := range fields {
		var value []byte
		value, row = row.next()
		if value == nil {
			continue
		}
		switch v := f.variable.(type) {
		case *string:
			end := len(text) - len(row)
			*v = text[end-len(value) : end]
		case *count:
			*v = count(numberOf(value))
		case *int64:
			*v = numberOf(value)
		case **int64:
			*v = new(numberOf(value))
		case *bool:
			*v = numberOf(value) != 0
		case *time.Time:
			*v = time.UnixMilli(numberOf(value)).UTC()
		}
	}
}

// appendJSON adds a value of this type to dst.
func (t Type) appendJSON(dst, value []byte) []byte {
	switch {
	case value == nil:
		return append(dst, "null"...)
	case t == String:
		return append(appendEscaped(append(dst, '"'), value), '"')
	case t == Boolean:
		return strconv.AppendBool(dst, numberOf(value) != 0)
	case t == Timestamp:
		return append(time.UnixMilli(numberOf(value)).UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
	}
	return strconv.AppendInt(dst, numberOf(value), 10)
}

// Show returns the value of the named column as JSON, for a message.
func (r Row) Show(columns []Column, name string) string {
	for _, column := range columns {
		var value []byte
		value, r = r.next()
		if column.Name == name {
			return column.Type.show(value)
		}
	}
	return ""
}

func (t Type) show(value []byte) string {
	const longest = 300
	if len(value) > longest {
		return string(t.appendJSON(nil, value[:longest])) + "…"
	}
	return string(t.appendJSON(nil, value))
}

// Differences names each column in which r is not want, with both values.
func (r Row) Differences(columns []Column, want Row) []string {
	var all []string
	for _, column := range columns {
		var ours, theirs []byte
		ours, r = r.next()
		theirs, want = want.next()
		if (ours == nil) != (theirs == nil) || !bytes.Equal(ours, theirs) {
			all = append(all, fmt.Sprintf("%s is %s, not %s", column.Name, column.Type.show(ours), column.Type.show(theirs)))
		}
	}
	return all
}
