package numfmt_test

import (
	"strings"
	"testing"

	"custody/shared/extract/office/internal/numfmt"
)

func TestDisplay(t *testing.T) {
	for _, c := range []struct {
		code string
		v    float64
		want string
	}{
		{code: "General", v: 0.30000000000000004, want: "0.3"},
		{code: "General", v: -123456789012345, want: "-123456789012345"},
		{code: "General", v: 1.5e-12, want: "1.5E-12"},
		{code: `General" kg"`, v: -2.5, want: "-2.5 kg"},
		{code: "@", v: 7.25, want: "7.25"},
		{code: "0.00", v: 1.005, want: "1.01"},
		{code: "0.00", v: 0.004, want: "0.00"},
		{code: "0.00", v: -0.001, want: "0.00"},
		{code: "0", v: 0.5, want: "1"},
		{code: "#,##0.00", v: -999999.999, want: "-1,000,000.00"},
		{code: "#.##", v: 0.5, want: ".5"},
		{code: "0.0,,\"M\"", v: 12345678, want: "12.3M"},
		{code: "0.0%", v: 0.1234, want: "12.3%"},
		{code: "000-00-0000", v: 12345678, want: "012-34-5678"},
		{code: `[<=9999999]###-####;(###) ###-####`, v: 2125550123, want: "(212) 555-0123"},
		{code: `[<=9999999]###-####;(###) ###-####`, v: 5550123, want: "555-0123"},
		{code: `[$€-407]#,##0.00;[Red]([$€-407]#,##0.00)`, v: -1234.5, want: "(€1,234.50)"},
		{code: `_(* #,##0_);_(* \(#,##0\);_(* "-"_);_(@_)`, v: 0, want: "-"},
		{code: "0.00E+00", v: 99999, want: "1.00E+05"},
		{code: "0.00E+00", v: 0.00123, want: "1.23E-03"},
		{code: "##0.0E+0", v: 12345, want: "12.3E+3"},
		{code: "# ?/?", v: 2.75, want: "2 3/4"},
		{code: "# ??/??", v: 3.14159, want: "3 14/99"},
		{code: "?/8", v: 1.25, want: "10/8"},
		{code: "# ?/?", v: 0.999, want: "1"},
		{code: "00/0000", v: 122020, want: "12/2020"},
		{code: ";;;", v: 42, want: "42"},
		{code: "yyyy-mm-dd hh:mm:ss", v: 45000.75, want: "2023-03-15 18:00:00"},
		{code: `[$-409]dddd, mmmm d, yyyy;@`, v: 45000, want: "Wednesday, March 15, 2023"},
		{code: "d-mmm-yy h:mm AM/PM", v: 45000.01, want: "15-Mar-23 12:14 AM"},
		{code: "m/d/yyyy", v: 59, want: "2/28/1900"},
		{code: "m/d/yyyy", v: 60, want: "2/29/1900"},
		{code: "m/d/yyyy", v: 61, want: "3/1/1900"},
		{code: "m/d/yyyy", v: -3, want: "-3"},
		{code: "m/d/yyyy", v: 1e9, want: "1000000000"},
		{code: "dd.mm.yyyy", v: 45000.9999999, want: "16.03.2023"},
		{code: "[h]:mm:ss", v: 1.5, want: "36:00:00"},
		{code: "mm:ss.00", v: 61.25 / 86400, want: "01:01.25"},
		{code: `yyyy"年"m"月"d"日"`, v: 45000, want: "2023年3月15日"},
	} {
		if got := string(numfmt.Compile(c.code).Append([]byte("x "), c.v, false)); got != "x "+c.want {
			t.Errorf("%v in %s: got %q, want %q", c.v, c.code, got[2:], c.want)
		}
	}
}

func TestTableAnd1904(t *testing.T) {
	var table numfmt.Table
	table.Define(2, "0.0")
	for id, want := range map[int]string{14: "1/2/1904", 2: "1.0", 10: "100.00%", 999: "1", -1: "1"} {
		if got := string(table.Lookup(id).Append(nil, 1, true)); got != want {
			t.Errorf("id %d: got %q, want %q", id, got, want)
		}
	}
}

func FuzzFormat(f *testing.F) {
	for _, code := range []string{`[>5]#,##0.0,;[Red](0%);"x"@`, "# ??/16", "##0.0E+0", "[h]:mm:ss.00 AM/PM dddd"} {
		f.Add(code, 1234.5, false)
	}
	f.Fuzz(func(t *testing.T, code string, v float64, date1904 bool) {
		got := string(numfmt.Compile(code).Append([]byte("x"), v, date1904))
		if len(got) < 2 || !strings.HasPrefix(got, "x") {
			t.Errorf("%v in %q gives %q", v, code, got)
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	for _, code := range []string{"General", "#,##0.00", "yyyy-mm-dd hh:mm"} {
		b.Run(code, func(b *testing.B) {
			format, buf := numfmt.Compile(code), make([]byte, 0, 64)
			for b.Loop() {
				format.Append(buf, 45000.123, false)
			}
		})
	}
}

func TestUnknownErrorCodeIsShown(t *testing.T) {
	if got := string(numfmt.AppendError(numfmt.AppendError(nil, 0x07), 0x01)); got != "#DIV/0!#N/A" {
		t.Errorf("got %q", got)
	}
}
