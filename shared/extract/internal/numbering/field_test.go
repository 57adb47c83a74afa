package numbering_test

import (
	"slices"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/internal/numbering"
)

type field struct {
	instruction string
	heading     int
}

func TestFields(t *testing.T) {
	outline := func(instruction string) []field {
		return []field{
			{instruction: instruction, heading: 1},
			{instruction: instruction, heading: 2},
			{instruction: instruction},
			{instruction: instruction},
			{instruction: instruction, heading: 1},
			{instruction: instruction},
		}
	}
	inBody := func(instructions ...string) (fields []field) {
		for _, instruction := range instructions {
			fields = append(fields, field{instruction: instruction})
		}
		return fields
	}
	for _, c := range []struct {
		name   string
		fields []field
		want   []string
	}{
		{name: "another field", fields: inBody("PAGE", ""), want: []string{"", ""}},
		{
			name:   "switches",
			fields: inBody(" AUTONUM ", `autonum \s :`, `AUTONUM \* alphabetic \s)`, `AUTONUM \* ROMAN`, `AUTONUMLGL \e`),
			want:   []string{"1.", "2:", "c)", "IV.", "5"},
		},
		{name: "headings restart the count", fields: outline("AUTONUM"), want: []string{"1.", "1.", "1.", "2.", "2.", "1."}},
		{name: "legal", fields: outline("AUTONUMLGL"), want: []string{"1.", "1.1.", "1.1.1.", "1.1.2.", "2.", "2.1."}},
		{name: "outline", fields: outline("AUTONUMOUT"), want: []string{"I.", "A.", "1.", "2.", "II.", "A."}},
		{
			name:   "a list goes on at its level",
			fields: inBody(`LISTNUM NumberDefault \l 6`, "LISTNUM", `LISTNUM \s 9`, `LISTNUM \l 1`),
			want:   []string{"(i)", "(ii)", "(ix)", "2)"},
		},
		{
			name:   "each list has its own count",
			fields: inBody("LISTNUM", `LISTNUM "LegalDefault"`, `LISTNUM \l2`, "LISTNUM NumberDefault"),
			want:   []string{"1)", "1.", "1.1.", "2)"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			var counters numbering.Counters
			var got []string
			for _, f := range c.fields {
				label, err := counters.Field([]byte(f.instruction), f.heading)
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, label)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestListNumberAfterANumberedParagraph(t *testing.T) {
	list := &numbering.List{}
	list.Levels[1] = numbering.Level{Style: numbering.LowerLetter, Start: 1, Pattern: "(" + numbering.Placeholder(1) + ")"}
	for _, c := range []struct {
		name, instruction, want string
		skipped                 bool
	}{
		{name: "it joins the paragraph's list", instruction: `LISTNUM \l 2`, want: "(a)"},
		{name: "with no level", instruction: "LISTNUM"},
		{name: "a list with a name of its own", instruction: `LISTNUM Clauses \l 2`},
		{name: "after a list that is not counted", instruction: `LISTNUM \l 2`, skipped: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			var counters numbering.Counters
			counters.Next(list, 0)
			if c.skipped {
				counters.SkipList()
			}
			got, err := counters.Field([]byte(c.instruction), 0)
			if reported := evidence.FaultOf(err) != nil; got != c.want || reported != (c.want == "") {
				t.Errorf("got %q and %v, want %q", got, err, c.want)
			}
		})
	}
}

func FuzzField(f *testing.F) {
	f.Add(`LISTNUM OutlineDefault \l 4 \s 2`, 0)
	f.Add(`AUTONUMOUT \* roman \s :`, 9)
	f.Fuzz(func(t *testing.T, instruction string, heading int) {
		var counters numbering.Counters
		for _, level := range []int{heading, 0, heading} {
			if label, err := counters.Field([]byte(instruction), level); err != nil && label != "" {
				t.Errorf("got both %q and %v", label, err)
			}
		}
	})
}
