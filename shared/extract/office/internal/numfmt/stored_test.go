package numfmt_test

import (
	"testing"

	"custody/shared/extract/office/internal/numfmt"
)

func TestCellKeepsTheValueThatItsFormatHides(t *testing.T) {
	for _, c := range []struct {
		name, code string
		value      float64
		date1904   bool
		want       string
	}{
		{name: "rounded", code: "0", value: -310.62, want: "-311 [-310.62]"},
		{name: "in millions", code: `0.0,,"M"`, value: 2500000, want: "2.5M [2500000]"},
		{name: "a word for a number", code: `"Paid";;"Due"`, value: 950, want: "Paid [950]"},
		{name: "an account number in scientific form", code: "0.00E+00", value: 400012345678, want: "4.00E+11 [400012345678]"},
		{name: "every digit shown", code: "$#,##0.00", value: 1250.5, want: "$1,250.50"},
		{name: "a percentage", code: "0.0%", value: 0.125, want: "12.5%"},
		{name: "the noise of binary fractions", code: "0.00", value: 0.30000000000000004, want: "0.30"},
		{name: "zero as a dash", code: `0;0;"-"`, value: 0, want: "-"},
		{name: "a date without its day", code: "mmm-yy", value: 45000, want: "Mar-23 [2023-03-15]"},
		{name: "a date without its year", code: "d-mmm", value: 43538, date1904: true, want: "15-Mar [2023-03-15]"},
		{name: "a date without its time", code: "m/d/yyyy", value: 45000.75, want: "3/15/2023 [2023-03-15 18:00:00]"},
		{name: "a whole date", code: "m/d/yy h:mm", value: 45000.75, want: "3/15/23 18:00"},
		{name: "a time of day", code: "h:mm", value: 0.75, want: "18:00"},
		{name: "a duration", code: "[h]:mm", value: 100, want: "2400:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := string(numfmt.Compile(c.code).AppendCell(nil, c.value, c.date1904)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
