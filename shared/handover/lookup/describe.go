package lookup

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"custody/shared/evidence"
	"custody/shared/handover/options"
)

// maxMembers is how many members of a family are listed.
const maxMembers = 200

// Describe writes the item's fields, what deliveries have said of it, its family and its history.
func (i *Item) Describe(ctx context.Context, w io.Writer) error {
	rows, err := i.Rows(ctx)
	if err != nil {
		return err
	}
	out := &table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	if err := i.describeFields(out); err != nil {
		return err
	}
	if err := i.describeReview(ctx, out, rows[i.ItemID]); err != nil {
		return err
	}
	out.heading("Family")
	for n, r := range i.Family {
		if n == maxMembers {
			out.line(fmt.Sprintf("and %d more; see custody items --family %s", len(i.Family)-n, i.FamilyID))
			break
		}
		var number string
		if own := rows[r.ItemID]; len(own) > 0 {
			number = own[len(own)-1].Number
		}
		out.line(string(r.ItemID), number, strings.Repeat("  ", int(max(0, r.Depth-i.Family[0].Depth)))+r.Name)
	}
	events, err := i.Events(ctx)
	if err != nil {
		return err
	}
	out.heading("History")
	for _, e := range events {
		what := string(e.Type)
		if e.Subject != i.ItemID {
			what += " (the uploaded file)"
		}
		out.line(e.Time.UTC().Format(time.RFC3339), what, e.Actor, e.Detail)
	}
	return out.Flush()
}

// describeFields lists the columns that have a value, by the names that `custody items` gives them.
func (i *Item) describeFields(out *table) error {
	data, err := json.Marshal(i.Record)
	if err != nil {
		return err
	}
	fields := json.NewDecoder(bytes.NewReader(data))
	fields.UseNumber()
	if _, err := fields.Token(); err != nil {
		return err
	}
	fmt.Fprintln(out, "Fields")
	for fields.More() {
		name, err := fields.Token()
		if err != nil {
			return err
		}
		var value any
		if err := fields.Decode(&value); err != nil {
			return err
		}
		out.line(fmt.Sprint(name), fmt.Sprint(value))
	}
	return nil
}

func (i *Item) describeReview(ctx context.Context, out *table, rows []Row) error {
	disposition, err := i.Disposition(ctx)
	if err != nil {
		return err
	}
	out.heading("Review")
	if disposition.Fate == "" {
		out.line("last delivery", "none has considered it")
	} else {
		out.line("last delivery", string(disposition.Fate))
	}
	if disposition.Master != "" {
		out.line("master", string(disposition.Master))
	}
	for _, row := range rows {
		if row.Overlay {
			out.line("overlaid", row.Number+" in "+row.Delivery.Volume())
		} else {
			out.line("delivered", row.Number+" in "+row.Delivery.Volume())
		}
	}
	if len(rows) == 0 {
		return nil
	}
	latest := rows[len(rows)-1]
	out.line("AllCustodians", strings.Join(latest.Custodians, "; "))
	for _, field := range options.AnalysedFields() {
		if values := latest.Values(field); values != nil {
			out.line(field, strings.Join(values, "; "))
		}
	}
	return nil
}

// A table lines its cells up. Flush returns any error.
type table struct{ *tabwriter.Writer }

func (t *table) heading(text string) { fmt.Fprintf(t, "\n%s\n", text) }

func (t *table) line(cells ...string) {
	for n, cell := range cells {
		cells[n] = evidence.Printable(cell)
	}
	fmt.Fprintln(t, "  "+strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}
