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
		{"General", 0.30000000000000004, "0.3"},
		{"General", -123456789012345, "-123456789012345"},
		{"General", 1.5e-12, "1.5E-12"},
		{`General" kg"`, -2.5, "-2.5 kg"},
		{"@", 7.25, "7.25"},
		{"0.00", 1.005, "1.01"},
		{"0.00", 0.004, "0.00"},
		{"0.00", -0.001, "0.00"},
		{"0", 0.5, "1"},
		{"#,##0.00", -999999.999, "-1,000,000.00"},
		{"#.##", 0.5, ".5"},
		{"0.0,,\"M\"", 12345678, "12.3M"},
		{"0.0%", 0.1234, "12.3%"},
		{"000-00-0000", 12345678, "012-34-5678"},
		{`[<=9999999]###-####;(###) ###-####`, 2125550123, "(212) 555-0123"},
		{`[<=9999999]###-####;(###) ###-####`, 5550123, "555-0123"},
		{`[$€-407]#,##0.00;[Red]([$€-407]#,##0.00)`, -1234.5, "(€1,234.50)"},
		{`_(* #,##0_);_(* \(#,##0\);_(* "-"_);_(@_)`, 0, "-"},
		{"0.00E+00", 99999, "1.00E+05"},
		{"0.00E+00", 0.00123, "1.23E-03"},
		{"##0.0E+0", 12345, "12.3E+3"},
		{"# ?/?", 2.75, "2 3/4"},
		{"# ??/??", 3.14159, "3 14/99"},
		{"?/8", 1.25, "10/8"},
		{"# ?/?", 0.999, "1"},
		{"00/0000", 122020, "12/2020"},
		{";;;", 42, "42"},
		{"yyyy-mm-dd hh:mm:ss", 45000.75, "2023-03-15 18:00:00"},
		{`[$-409]dddd, mmmm d, yyyy;@`, 45000, "Wednesday, March 15, 2023"},
		{"d-mmm-yy h:mm AM/PM", 45000.01, "15-Mar-23 12:14 AM"},
		{"m/d/yyyy", 59, "2/28/1900"},
		{"m/d/yyyy", 60, "2/29/1900"},
		{"m/d/yyyy", 61, "3/1/1900"},
		{"m/d/yyyy", -3, "-3"},
		{"m/d/yyyy", 1e9, "1000000000"},
		{"dd.mm.yyyy", 45000.9999999, "16.03.2023"},
		{"[h]:mm:ss", 1.5, "36:00:00"},
		{"mm:ss.00", 61.25 / 86400, "01:01.25"},
		{`yyyy"年"m"月"d"日"`, 45000, "2023年3月15日"},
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
