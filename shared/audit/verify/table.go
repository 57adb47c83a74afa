package verify

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"custody/shared/audit/derive"
	"custody/shared/audit/manifest"
	"custody/shared/internal/disksort"
)

// A description says how to speak of a table's rows.
type description struct {
	// key is what a row is known by, and label what helps a person to find it.
	key, label  func(row []byte) string
	differences func(stored, derived []byte) string
}

func describeColumns(columns []manifest.Column, key func(show func(string) string) string) description {
	return description{
		key: func(row []byte) string {
			return key(func(name string) string { return strings.Trim(manifest.Row(row).Show(columns, name), `"`) })
		},
		label: func(row []byte) string {
			if path := manifest.Row(row).Show(columns, "path"); path != "null" {
				return " (" + path + ")"
			}
			return ""
		},
		differences: func(stored, derived []byte) string {
			return strings.Join(manifest.Row(stored).Differences(columns, derived), "; ")
		},
	}
}

func itemKey(show func(string) string) string { return "item " + show("item_id") }

func eventKey(show func(string) string) string {
	return "event " + show("seq") + " of " + show("subject")
}

func describeDeadLetters() description {
	// A line that cannot be read has no subject, and is named as one that was added.
	decode := func(line []byte) (letter derive.DeadLetter) {
		_ = json.Unmarshal(line, &letter)
		return letter
	}
	return description{
		key: func(line []byte) string { return fmt.Sprintf("dead letter %.32s", decode(line).Subject) },
		label: func(line []byte) string {
			if path := decode(line).Path; path != "" {
				return fmt.Sprintf(" (%.300q)", path)
			}
			return ""
		},
		differences: func(stored, derived []byte) string { return fmt.Sprintf("it is %.1000s, not %.1000s", stored, derived) },
	}
}

// parquetTable returns the table that a folder's files hold.
func (c *checker) parquetTable(folder string, columns []manifest.Column, key func(show func(string) string) string) *table {
	var t *table
	stored := func(yield func([]byte) bool) {
		for _, name := range c.parts(folder) {
			if !t.readParquet(name, columns, yield) {
				return
			}
		}
	}
	t = c.newTable(folder, stored, describeColumns(columns, key))
	return t
}

// readParquet yields the rows of one file, and reports what cuts them short.
func (t *table) readParquet(name string, columns []manifest.Column, yield func([]byte) bool) bool {
	file := t.checker.open(name)
	if file == nil {
		return true
	}
	defer file.Close()
	size, err := sizeOf(file)
	if err != nil {
		t.unreadable = true
		t.checker.problem("%s: it cannot be read: %v", name, err)
		return true
	}
	for row, err := range manifest.ReadParquet(file, size, columns) {
		if err != nil {
			t.unreadable = true
			t.checker.problem("%s: it cannot be read as Parquet: %v", name, err)
		} else if !yield(row) {
			return false
		}
	}
	return true
}

// A table sets the rows that an export holds against those that its log gives.
// They come in the same order, so a sound table costs one comparison a row. Rows
// that differ are sorted by key, which tells one dropped row from all the rows
// that it moves up.
type table struct {
	checker *checker
	name    string
	description
	next     func() ([]byte, bool)
	stop     func()
	unequal  *disksort.Sorter
	expected int64
	finished bool
	// unreadable is set when a file could not be read to its end. Rows that were
	// not seen may still be in it, so none is said to have been dropped.
	unreadable bool
}

// The first byte of an unequal row says whose it is.
const (
	fromLog byte = iota
	fromFile
)

func (c *checker) newTable(name string, stored iter.Seq[[]byte], d description) *table {
	t := &table{checker: c, name: name, description: d, unequal: disksort.New(c.Scratch)}
	t.next, t.stop = iter.Pull(stored)
	return t
}

func (t *table) close() {
	t.stop()
	_ = t.unequal.Close()
}

func (t *table) setAside(side byte, row []byte) error {
	return t.unequal.Add([]byte(t.key(row)), append([]byte{side}, row...))
}

// expect takes the next row that the log gives.
func (t *table) expect(derived []byte) error {
	t.expected++
	stored, ok := t.next()
	if ok && bytes.Equal(stored, derived) {
		return nil
	}
	if ok {
		if err := t.setAside(fromFile, stored); err != nil {
			return err
		}
	}
	return t.setAside(fromLog, derived)
}

// finish reports every difference. Calls after the first do nothing.
func (t *table) finish() error {
	if t.finished {
		return nil
	}
	t.finished = true
	defer t.close()
	for stored, ok := t.next(); ok; stored, ok = t.next() {
		if err := t.setAside(fromFile, stored); err != nil {
			return err
		}
	}
	before := t.checker.Problems
	var key string
	var rows [2][]byte
	for pair, err := range t.unequal.Sorted() {
		if err != nil {
			return err
		}
		if string(pair.Key) != key {
			t.judge(key, rows)
			key = string(pair.Key)
			rows = [2][]byte{}
		}
		side := pair.Value[0]
		row := pair.Value[1:]
		if rows[side] != nil {
			t.checker.problem("%s: %s%s is there more than once", t.name, key, t.label(row))
		}
		rows[side] = slices.Clone(row)
	}
	t.judge(key, rows)
	if key != "" && !t.unreadable && t.checker.Problems == before {
		t.checker.problem("%s: its rows are not in the order that the log gives", t.name)
	}
	return nil
}

func (t *table) judge(key string, rows [2][]byte) {
	switch derived, stored := rows[fromLog], rows[fromFile]; {
	case stored == nil && (derived == nil || t.unreadable):
	case stored == nil:
		t.checker.problem("%s: %s%s was dropped: the log has it", t.name, key, t.label(derived))
	case derived == nil:
		t.checker.problem("%s: %s%s was added: the log does not give this row", t.name, key, t.label(stored))
	case !bytes.Equal(stored, derived):
		t.checker.problem("%s: %s%s differs from the log: %s", t.name, key, t.label(derived), t.differences(stored, derived))
	}
}
