package volume

import "custody/shared/handover/deliveries"

// Headings returns the name of each column's field, and the heading that it has.
// With Values, it lets a production's load file follow a delivery's.
func (l *Layout) Headings() (fields, headings []string) {
	for _, c := range l.columns {
		fields = append(fields, c.name)
		headings = append(headings, c.heading)
	}
	return fields, headings
}

// Values returns a document's value for each column. The paths of its files are empty.
func (l *Layout) Values(d *deliveries.Document) (values []string) {
	r := &row{Document: d, Record: d.Record, layout: l}
	for _, c := range l.columns {
		values = append(values, c.value(r))
	}
	return values
}
