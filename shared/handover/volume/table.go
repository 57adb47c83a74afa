package volume

import (
	"cmp"
	"errors"
	"io"

	"custody/shared/handover/loadfile"
)

// A tables writes the load file, the overlay, and the list of escapes in both.
type tables struct {
	main, overlay table
	escapes       *loadfile.Writer
	escaped       int64
}

type table struct {
	*loadfile.Writer
	columns []column
	// originals has the true value wherever it may differ from what is written.
	values, originals []string
}

func (l *Layout) newTables(main, overlay, escapes io.Writer) (*tables, error) {
	t := &tables{escapes: loadfile.NewWriter(escapes, loadfile.CSV, true)}
	return t, errors.Join(
		t.main.begin(l, main, l.columns), t.overlay.begin(l, overlay, l.overlay),
		t.escapes.Write("ControlNumber", "Field", "Value"))
}

func (t *table) begin(l *Layout, w io.Writer, columns []column) error {
	t.Writer = loadfile.NewWriter(w, l.options.Format, l.options.BOM)
	t.columns = columns
	t.originals = make([]string, len(columns))
	for _, c := range columns {
		t.values = append(t.values, c.heading)
	}
	err := t.Write(t.values...)
	t.Escaped = func(i int) { t.originals[i] = cmp.Or(t.originals[i], t.values[i]) }
	return err
}

func (t *tables) add(r *row) error {
	to := &t.main
	if r.Overlay {
		to = &t.overlay
	}
	for i, c := range to.columns {
		r.altered = ""
		to.values[i] = c.value(r)
		to.originals[i] = r.altered
	}
	if err := to.Write(to.values...); err != nil {
		return err
	}
	for i, original := range to.originals {
		if original == "" {
			continue
		}
		t.escaped++
		if err := t.escapes.Write(r.Number, to.columns[i].heading, original); err != nil {
			return err
		}
	}
	return nil
}

func (t *tables) flush() error {
	return errors.Join(t.main.Flush(), t.overlay.Flush(), t.escapes.Flush())
}
