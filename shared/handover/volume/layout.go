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

// NewLayout reports the first of the options that makes no sense.
func NewLayout(t options.Options) (*Layout, error) {
	if err := t.Validate(); err != nil {
		return nil, err
	}
	l := &Layout{options: t}
	// Validate has tried both.
	l.zone, _ = t.Zone()
	l.date, _ = t.DateLayout()
	specs := t.Fields
	if len(specs) == 0 {
		specs = []string{"default"}
	}
	for _, spec := range specs {
		if err := l.addColumn(spec); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(l.columns, func(c column) bool { return c.name == "ControlNumber" }) {
		return nil, errors.New("the fields must include ControlNumber")
	}
	for _, f := range defaultFields() {
		if f.name != "ControlNumber" && f.name != "AllCustodians" && f.name != "AllPaths" {
			continue
		}
		// A platform matches an overlay's columns to those that it has loaded.
		chosen := column{f.name, f}
		if i := slices.IndexFunc(l.columns, func(c column) bool { return c.name == f.name }); i >= 0 {
			chosen = l.columns[i]
		}
		l.overlay = append(l.overlay, chosen)
	}
	return l, nil
}

// addColumn takes Field, Heading=Field, or "default" for all the default fields.
func (l *Layout) addColumn(spec string) error {
	heading, name, renamed := strings.Cut(spec, "=")
	if !renamed {
		heading, name = "", heading
	}
	heading, name = strings.TrimSpace(heading), strings.TrimSpace(name)
	if name == "default" && !renamed {
		for _, f := range defaultFields() {
			if err := l.addColumn(f.name); err != nil {
				return err
			}
		}
		return nil
	}
	var names []string
	for _, f := range append(defaultFields(), optionalFields()...) {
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
		for d, err := range documents {
			if err != nil {
				yield(nil, err)
				return
			}
			r := &row{Document: d, Record: d.Record, layout: l}
			if !d.Overlay {
				stem := "/" + loadfile.Folder(n) + "/" + d.Number + "."
				r.text = textFolder + stem + "txt"
				if r.Size != nil && r.SHA256 != "" && r.Status != evidence.Quarantined {
					r.native = nativeFolder + stem + nativeExtension(r.Record)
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

func nativeExtension(r *evidence.Record) string {
	// The end of "notes.2" or "scan 1.10.2020" names no program that opens it.
	if extension := ownExtension(r); strings.Trim(extension, "0123456789") != "" {
		return extension
	}
	if known := mimetype.Lookup(r.MediaType); known != nil {
		return cmp.Or(loadfile.Extension(known.Extension()), ownExtension(r), "bin")
	}
	return cmp.Or(ownExtension(r), "bin")
}
