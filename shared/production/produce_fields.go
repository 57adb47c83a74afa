package production

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"custody/shared/handover/loadfile"
	"custody/shared/handover/volume"
	"custody/shared/production/plan"
	"custody/shared/production/prodlist"
	"custody/shared/production/record"
	"custody/shared/production/rules"
)

// A column is one of a delivery's that a production has too.
type column struct {
	field, heading string
	// index is its place among the delivery's columns.
	index int
	class fieldClass
}

// A fieldClass says for which documents a field may be served.
type fieldClass int

const (
	// notServed is our own side's: control numbers, ids, analyses, and any field not named below.
	notServed fieldClass = iota
	// describing goes out for a redacted document too, with its hits covered.
	describing
	// identifying goes out only for a document that goes out whole.
	identifying
	// locating also tells of the document's ancestors, so none may be withheld, redacted or not on the list.
	locating
	// measuring also covers the document's descendants, so all must go out whole.
	measuring
)

func classOf(field string) fieldClass {
	switch field {
	case "FileName", "FileExtension", "FileType", "Kind", "From", "To", "CC", "BCC", "Subject", "Author", "Title":
		return describing
	case "Custodian", "AllCustodians", "MIH", "MessageID", "InReplyTo", "References", "ConversationIndex", "LastSavedBy",
		"Exception", "HiddenContent", "PasswordProtected", "OCR":
		return identifying
	case "FilePath", "AllPaths", "FolderPath", "MailFolder", "FamilyDate", "DateTimeFamily":
		return locating
	case "FileSize", "MD5", "SHA1", "SHA256":
		return measuring
	}
	if strings.HasPrefix(field, "Date") || strings.HasPrefix(field, "Time") {
		return describing
	}
	return notServed
}

// columnsOf returns the delivery's columns that may be served, with their headings and in their order.
func columnsOf(layout *volume.Layout) (columns []column) {
	ours := headingsOf(nil)
	fields, headings := layout.Headings()
	for i, field := range fields {
		taken := slices.ContainsFunc(ours, func(heading string) bool { return strings.EqualFold(heading, headings[i]) })
		if class := classOf(field); class != notServed && !taken {
			columns = append(columns, column{field: field, heading: headings[i], index: i, class: class})
		}
	}
	return columns
}

func headingsOf(columns []column) []string {
	headings := []string{"BegBates", "EndBates", "BegAttach", "EndAttach", "Treatment", "Legend", "PageCount", "RedactionReasons"}
	for _, c := range columns {
		headings = append(headings, c.heading)
	}
	return append(headings, "NativePath", "TextPath")
}

// servedTreatment returns the load file's word for an outcome.
func servedTreatment(outcome record.Outcome) string {
	switch outcome {
	case record.Produced:
		return string(prodlist.Produce)
	case record.Native:
		return string(prodlist.Native)
	case record.Redacted:
		return string(prodlist.Redact)
	case record.Withheld:
		return string(prodlist.Withhold)
	}
	return "placeholder"
}

func (d *document) serves(class fieldClass) bool {
	switch class {
	case describing:
		return d.Outcome.Whole() || d.Outcome == record.Redacted
	case locating:
		return d.Outcome.Whole() && !d.UnderHidden
	case measuring:
		return d.Outcome.Whole() && !d.HoldsHidden
	}
	return d.Outcome.Whole()
}

// fieldsOf returns a document's row as far as the paths of its files.
func (p *producer) fieldsOf(d *document, columns []column, reasons string) []string {
	row := []string{d.BegBates, d.EndBates, d.BegAttach, d.EndAttach, servedTreatment(d.Outcome), d.Legend, strconv.Itoa(d.Pages), reasons}
	values := p.layout.Values(d.Delivered)
	for _, c := range columns {
		if c.field == "FolderPath" {
			// The layout is given one document, and a family is filed where its head is.
			values[c.index] = loadfile.WindowsPath(path.Dir(d.item().Collection + "/" + d.HeadPath))
		}
		value := ""
		if d.serves(c.class) {
			value = values[c.index]
		}
		row = append(row, value)
	}
	return row
}

func (p *producer) setRedactedFields(ctx context.Context, d *document, columns []column, set *rules.Set, burned *plan.Plan) error {
	d.fields = p.fieldsOf(d, columns, strings.Join(plan.Reasons(burned.Pages...), "; "))
	var names []string
	for _, c := range columns {
		names = append(names, c.field)
	}
	values := d.fields[len(d.fields)-len(columns):]
	if err := redactFields(ctx, p.Matter, d.item(), set, burned, names, values); err != nil {
		return err
	}
	// What follows a name's last dot may be any part of it.
	if i := slices.Index(names, "FileExtension"); i >= 0 && (burned.Withholds("FileName") || set.Redact(d.item().Name) != d.item().Name) {
		values[i] = ""
	}
	return nil
}
