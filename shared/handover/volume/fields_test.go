package volume

import (
	"slices"
	"strings"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/options"
)

func TestFieldsOfAnAttachment(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2021, time.May, n, 2, 3, 4, 0, time.UTC) }
	head := &deliveries.Document{Number: "A1", Record: &evidence.Record{Collection: "c", Path: "ann/box.pst/Inbox/m"}}
	attachment := &deliveries.Document{
		Number: "A2", Parent: "A1", FamilyDate: day(9), Attachments: []string{"A3", "A4"}, AttachmentNames: []string{"a;b", "c"},
		Analysed: deliveries.Analysed{TermHits: []string{"x*", "y"}, InclusiveReason: "Message"},
		Record: &evidence.Record{
			Collection: "c", Path: "ann/box.pst/Inbox/m/a.doc", FileModified: day(5), OCRConfidence: new(int64(0)),
			Metadata: evidence.Metadata{EmailReceived: day(3), PasswordProtected: true, EmailMessageID: "<AbC@example.com> (added by <x@y>)"},
		},
	}
	for _, test := range []struct{ field, want string }{
		{field: "FolderPath", want: `c\ann\box.pst\Inbox`},
		{field: "DateTimeReceived", want: "05/02/2021 22:03:04"},
		{field: "FamilyDate", want: "05/08/2021"},
		{field: "DateModified", want: "05/04/2021"},
		{field: "DateTimeModified", want: ""},
		{field: "FileSystemModified", want: "05/04/2021 22:03:04"},
		{field: "AttachmentNames", want: "a；b;c"},
		{field: "AttachmentCount", want: "2"},
		{field: "OCRConfidence", want: "0"},
		{field: "PasswordProtected", want: "Y"},
		{field: "TermHits", want: "x*;y"},
		{field: "Inclusive", want: "Y"},
		{field: "MIH", want: messageHash("<AbC@example.com>")},
	} {
		t.Run(test.field, func(t *testing.T) {
			o := options.Default()
			o.TimeZone = "America/New_York"
			o.Fields = []string{"full"}
			l, err := NewLayout(o)
			if err != nil {
				t.Fatal(err)
			}
			var got string
			for r := range l.rows(func(yield func(*deliveries.Document, error) bool) { _ = yield(head, nil) && yield(attachment, nil) }) {
				got = l.columns[l.indexOf(test.field)].value(r)
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestTheOverlaysColumns(t *testing.T) {
	for _, test := range []struct {
		name       string
		fields     []string
		reassigned int64
		want       []string
	}{
		{name: "as first released", want: []string{"ControlNumber", "AllCustodians", "AllPaths"}},
		{name: "after a change of custodian", reassigned: 1, want: []string{"ControlNumber", "AllCustodians", "AllPaths", "Custodian"}},
		{
			name: "under the load file's own headings", fields: []string{"DOCID=ControlNumber", "HITS=termhits"},
			want: []string{"DOCID", "AllCustodians", "AllPaths", "HITS"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := &deliveries.Delivery{Options: options.Default(), Reassigned: test.reassigned}
			d.Options.Fields = test.fields
			l, err := LayoutOf(d)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, c := range l.overlay {
				got = append(got, c.heading)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestBadFieldsAreRefused(t *testing.T) {
	for _, test := range []struct {
		name, want string
		fields     []string
	}{
		{name: "no control number", fields: []string{"Subject"}, want: "must include ControlNumber"},
		{name: "one heading twice", fields: []string{"default", "Subject=Title"}, want: "two fields are headed"},
		{name: "a heading for many fields", fields: []string{"All=full"}, want: "no field"},
	} {
		t.Run(test.name, func(t *testing.T) {
			o := options.Default()
			o.Fields = test.fields
			if _, err := NewLayout(o); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}
