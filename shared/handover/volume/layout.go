package volume

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/gabriel-vasile/mimetype"

	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/loadfile"
	"custody/shared/handover/options"
)

// A Layout is how documents become rows and files under some options.
type Layout struct {
	options          options.Options
	zone             *time.Location
	date             string
	columns, overlay []column
}

type column struct {
	heading string
	field
}

// NewLayout returns the layout of a load file, or the first of the options that makes no sense.
func NewLayout(o options.Options) (*Layout, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	l := &Layout{options: o}
	// Validate has tried both.
	l.zone, _ = o.Zone()
	l.date, _ = o.DateLayout()
	specs := o.Fields
	if len(specs) == 0 {
		specs = []string{options.DefaultFields}
	}
	for _, spec := range specs {
		if err := l.addColumns(spec); err != nil {
			return nil, err
		}
	}
	if l.indexOf("ControlNumber") < 0 {
		return nil, errors.New("the fields must include ControlNumber")
	}
	return l, nil
}

// LayoutOf returns the layout of a delivery, with the columns of its overlay.
func LayoutOf(d *deliveries.Delivery) (*Layout, error) {
	l, err := NewLayout(d.Options)
	if err != nil {
		return nil, err
	}
	names := []string{"ControlNumber", "AllCustodians", "AllPaths"}
	if d.Reassigned > 0 {
		names = append(names, "Custodian")
	}
	if d.Options.HasField("AllSources") {
		names = append(names, "AllSources")
	}
	all := allFields()
	for _, name := range append(names, d.Options.AnalysedFields()...) {
		// A platform matches an overlay's columns to those that it has loaded.
		if i := l.indexOf(name); i >= 0 {
			l.overlay = append(l.overlay, l.columns[i])
		} else {
			l.overlay = append(l.overlay, column{name, all[slices.IndexFunc(all, func(f field) bool { return f.name == name })]})
		}
	}
	return l, nil
}

func (l *Layout) indexOf(name string) int {
	return slices.IndexFunc(l.columns, func(c column) bool { return c.name == name })
}

func allFields() []field { return append(defaultFields(), optionalFields()...) }

// addColumns takes Field, Heading=Field, or a word that stands for several fields.
func (l *Layout) addColumns(entry string) error {
	heading, name := options.SplitField(entry)
	var fields []field
	switch {
	case heading == "" && name == options.DefaultFields:
		fields = defaultFields()
	case heading == "" && name == options.FullFields:
		fields = slices.DeleteFunc(allFields(), func(f field) bool { return l.indexOf(f.name) >= 0 })
	default:
		return l.addColumn(heading, name)
	}
	for _, f := range fields {
		if err := l.addColumn("", f.name); err != nil {
			return err
		}
	}
	return nil
}

func (l *Layout) addColumn(heading, name string) error {
	var names []string
	for _, f := range allFields() {
		names = append(names, f.name)
		if !strings.EqualFold(f.name, name) {
			continue
		}
		heading = cmp.Or(heading, name)
		if slices.ContainsFunc(l.columns, func(c column) bool { return strings.EqualFold(c.heading, heading) }) {
			return fmt.Errorf("two fields are headed %q", heading)
		}
		l.columns = append(l.columns, column{heading, f})
		return nil
	}
	return fmt.Errorf("there is no field %q; write Field or Heading=Field, with one of %s", name, strings.Join(names, ", "))
}

func (l *Layout) format(t time.Time, layout string) string {
	if t.IsZero() {
		return ""
	}
	return t.In(l.zone).Format(layout)
}

func (l *Layout) path(relative string) string {
	return when(relative != "", l.options.PathPrefix+loadfile.WindowsPath(relative))
}

// rows gives each document its files. They are named by control number alone, so
// nothing in the evidence decides where they go.
func (l *Layout) rows(documents Documents) iter.Seq2[*row, error] {
	return func(yield func(*row, error) bool) {
		var n int64
		var headPath string
		for d, err := range documents {
			if err != nil {
				yield(nil, err)
				return
			}
			if d.Parent == "" {
				headPath = d.Record.Path
			}
			r := &row{Document: d, Record: d.Record, layout: l, headPath: headPath}
			if !d.Overlay {
				stem := "/" + loadfile.Folder(n) + "/" + d.Number + "."
				r.text = textFolder + stem + "txt"
				if r.Size != nil && r.SHA256 != "" && !r.withheld() && !d.NativeLost {
					r.native = nativeFolder + stem + NativeExtension(r.Record)
				}
				n++
			}
			if !yield(r, nil) {
				return
			}
		}
	}
}

// Documents are a delivery's, and can be ranged over more than once.
type Documents = iter.Seq2[*deliveries.Document, error]

// ownExtension knows that a message is often named after its subject, whose
// last dot means nothing.
func ownExtension(r *evidence.Record) string {
	extension := loadfile.Extension(r.Name)
	if r.MediaType == "message/rfc822" && !r.IsRoot() && !slices.Contains([]string{"emlx", "mht", "mhtml"}, extension) {
		return "eml"
	}
	return extension
}

// NativeExtension returns the extension, without its dot, that an item's native is given.
func NativeExtension(r *evidence.Record) string {
	// The end of "notes.2" or "scan 1.10.2020" names no program that opens it.
	if extension := ownExtension(r); strings.Trim(extension, "0123456789") != "" {
		return extension
	}
	if known := mimetype.Lookup(r.MediaType); known != nil {
		return cmp.Or(loadfile.Extension(known.Extension()), ownExtension(r), "bin")
	}
	return cmp.Or(ownExtension(r), "bin")
}

// withheld reports whether the document has been quarantined or withdrawn since it was numbered.
func (r *row) withheld() bool { return r.Status == evidence.Quarantined || r.Withdrawn != "" }
