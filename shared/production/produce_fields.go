package production

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"custody/shared/handover/loadfile"
	"custody/shared/handover/options"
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
	// asked is set if counsel named it in Options.AddFields.
	asked bool
}

// A fieldClass says for which documents a field may be served.
type fieldClass int

const (
	// notServed is our own side's: control numbers, ids, analyses, and any field not named below.
	notServed fieldClass = iota
	// visible is on a document's pages, so it goes out for a redacted one too, with its hits covered.
	visible
	// describing goes out for a redacted document, with its hits covered, only if it is asked for.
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
	case "FileType", "Kind", "From", "To", "CC", "BCC", "Subject", "DateSent", "TimeSent", "DateTimeSent", "TimeZone", "AttachmentCount":
		return visible
	case "FileName", "FileExtension", "Author", "Title", "DateCreated", "TimeCreated", "DateTimeCreated",
		"DateModified", "TimeModified", "DateTimeModified", "DateReceived", "TimeReceived", "DateTimeReceived",
		"FileSystemCreated", "FileSystemModified", "FileSystemAccessed":
		return describing
	case "Custodian", "AllCustodians", "MIH", "MessageID", "InReplyTo", "ConversationIndex", "LastSavedBy", "AttachmentNames",
		"Exception", "HiddenContent", "PasswordProtected", "OCR", "OCRConfidence", "Inline", "Rendition", "Integrity":
		return identifying
	case "FilePath", "AllPaths", "FolderPath", "MailFolder", "FamilyDate", "DateTimeFamily":
		return locating
	case "FileSize", "MD5", "SHA1", "SHA256":
		return measuring
	}
	return notServed
}

// tellsOfOthers reports whether a field describes items outside the document's family: its
// duplicates, which were culled, or the earlier mail of its thread, which may be withheld.
// Such a field is served only if it is asked for.
func tellsOfOthers(field string) bool {
	return slices.Contains([]string{"AllCustodians", "AllPaths", "InReplyTo", "ConversationIndex"}, field)
}

// askedFields returns the fields that counsel named, sorted and as a load file spells them.
func askedFields(names []string) ([]string, error) {
	full := options.Default()
	full.Fields = []string{options.FullFields}
	layout, err := volume.NewLayout(full)
	if err != nil {
		return nil, err
	}
	servable, _ := layout.Headings()
	servable = slices.DeleteFunc(servable, func(field string) bool { return classOf(field) == notServed })
	var asked []string
	for _, name := range names {
		i := slices.IndexFunc(servable, func(field string) bool { return strings.EqualFold(field, strings.TrimSpace(name)) })
		if i < 0 {
			return nil, refusef("a production has no field %q; --add-fields takes %s", name, strings.Join(servable, ", "))
		}
		asked = append(asked, servable[i])
	}
	slices.Sort(asked)
	return slices.Compact(asked), nil
}

// chooseColumns takes the delivery's columns that may be served, with their headings and
// in their order, and then the others that were asked for. The result names the rest.
func (p *producer) chooseColumns() (err error) {
	if p.layout, err = volume.NewLayout(p.agreed); err != nil {
		return err
	}
	delivered, _ := p.layout.Headings()
	widened := p.agreed
	widened.Fields = slices.Clone(widened.Fields)
	if len(widened.Fields) == 0 {
		widened.Fields = []string{options.DefaultFields}
	}
	for _, field := range p.AddFields {
		if !slices.Contains(delivered, field) {
			widened.Fields = append(widened.Fields, field)
		}
	}
	if p.layout, err = volume.NewLayout(widened); err != nil {
		return refusef("--add-fields does not fit the last delivery's fields: %v", err)
	}
	fields, headings := p.layout.Headings()
	for i, field := range fields {
		c := column{field: field, heading: headings[i], index: i, class: classOf(field), asked: slices.Contains(p.AddFields, field)}
		switch {
		case isOwnHeading(field):
		case c.class == notServed || isOwnHeading(c.heading):
			p.result.FieldsNotServed = append(p.result.FieldsNotServed, field)
		case tellsOfOthers(field) && !c.asked:
			p.result.FieldsNotAsked = append(p.result.FieldsNotAsked, field)
		default:
			p.columns = append(p.columns, c)
		}
	}
	return nil
}

func isOwnHeading(name string) bool {
	return slices.ContainsFunc(headingsOf(nil), func(heading string) bool { return strings.EqualFold(heading, name) })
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

func (d *document) serves(c column) bool {
	switch c.class {
	case visible:
		return d.Outcome.Whole() || d.Outcome == record.Redacted
	case describing:
		return d.Outcome.Whole() || d.Outcome == record.Redacted && c.asked
	case locating:
		return d.Outcome.Whole() && !d.UnderHidden
	case measuring:
		return d.Outcome.Whole() && !d.HoldsHidden
	}
	return d.Outcome.Whole()
}

// fieldsOf returns a document's row as far as the paths of its files.
func (p *producer) fieldsOf(d *document, reasons string) []string {
	row := []string{d.BegBates, d.EndBates, d.BegAttach, d.EndAttach, servedTreatment(d.Outcome), d.Legend, strconv.Itoa(d.Pages), reasons}
	values := p.layout.Values(d.Delivered)
	for _, c := range p.columns {
		if c.field == "FolderPath" {
			// The layout is given one document, and a family is filed where its head is.
			values[c.index] = loadfile.WindowsPath(path.Dir(d.item().Collection + "/" + d.HeadPath))
		}
		value := ""
		if d.serves(c) {
			value = values[c.index]
		}
		row = append(row, value)
	}
	return row
}

func (p *producer) setRedactedFields(ctx context.Context, d *document, set *rules.Set, burned *plan.Plan) error {
	d.fields = p.fieldsOf(d, strings.Join(plan.Reasons(burned.Pages...), "; "))
	var names []string
	for _, c := range p.columns {
		names = append(names, c.field)
	}
	values := d.fields[len(d.fields)-len(p.columns):]
	if err := redactFields(ctx, p.Matter, d.item(), set, burned, names, values); err != nil {
		return err
	}
	// What follows a name's last dot may be any part of it.
	if i := slices.Index(names, "FileExtension"); i >= 0 && (burned.Withholds("FileName") || set.Redact(d.item().Name) != d.item().Name) {
		values[i] = ""
	}
	return nil
}
