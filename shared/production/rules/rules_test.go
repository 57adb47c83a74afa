package rules_test

import (
	"errors"
	"strings"
	"testing"

	"custody/shared/production/rules"
)

const file = `rules:
  - id: ssn
    pattern: '\d{3}-\d{2}-\d{4}'
    reason: Personal identifier
  - id: project
    terms: [Bluebird, Office Fund, José, 青い鳥]
    reason: Privileged
  - id: pin
    pattern: 'PIN (\d{4})\d{2}'
    reason: Financial account
`

func parse(t testing.TB, text string) *rules.Set {
	t.Helper()
	set, err := rules.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// marked shows hits as <...> and near misses as {...}.
func marked(set *rules.Set, text string) (out string) {
	done := 0
	for _, hit := range set.Find(text) {
		for _, span := range hit.Cover {
			signs := map[bool]string{false: "<>", true: "{}"}[hit.Near]
			out += text[done:max(done, span.Start)] + signs[:1] + text[span.Start:span.End] + signs[1:]
			done = span.End
		}
	}
	return out + text[done:]
}

func check(t *testing.T, set *rules.Set, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if got := marked(set, strings.NewReplacer("<", "", ">", "", "{", "", "}", "").Replace(want)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFind(t *testing.T) {
	check(t, parse(t, file),
		"a <123-45-6789>, b", "<123–45‑6789>", "<１２３-45-6789>", "<123-45-\r\n6789> x", "<123-45\uFFFE6789>", "<123-45-67\n89>",
		"<123-4\u200b5-6789>", "<Blue-\nbird>", "<Blue\u00adbird>", "<BLUEBIRD>'s", "<bluebird>_plan.pdf", "<Bluebird>2",
		"<Oﬃce\n  Fund>", "<Jose\u0301> and <JOSE>", "Joseph", "これは<青い鳥>です", "PIN <1234>56",
		"{123-45-678O}", "{l23-4S-6789}", "{123 45 6789}", "{123-45- 6789}", "{123.45.6789}", "{123-45-67 89}", "{123-4?-6789}",
		"{Bluebrid}", "{B1uebird}", "{Blue bird}", "{Bluebirds}", "Project{Bluebird}Plan",
		"555-123-4567", "Blackbird", "on 2024-01-15", "100, 20, 3000",
		"Date: 2024-03-12T15:15:00Z", "2024-03-12 15:15:00 UTC", "2024-03-12 {123 45 6789}", "2<024-03-1215>")
}

func TestPresets(t *testing.T) {
	for name, wants := range map[string][]string{
		"ssn":      {"<078-05-1120>", "<078 05 1120>", "SSN: <078051120>", "order 078051120", "9078-05-11201"},
		"taxpayer": {"<12-3456789>", "EIN <123456789>", "<912-70-1234>", "protein 123456789"},
		"card":     {"<4111 1111 1111 1111> 12", "2024 <4111-1111-1111-1111>", "<378282246310005>", "4111 1111 1111 1112"},
		"account":  {"Account No. <00123456789>", "<GB82WEST12345698765432>", "<GB82 WEST 1234 5698 7654 32> then", "account of 2024"},
		"phone":    {"<(212) 555-0142>", "<+1 212-555-0142>", "<+44 20 7946 0958>", "Tel: <2125550142>", "2024-01-15"},
		"email":    {"Regards\n<ada.l+x@mail.example.com>.\nNext", "a @ b"},
	} {
		check(t, parse(t, "rules:\n- preset: "+name), wants...)
	}
}

func TestRedact(t *testing.T) {
	got := parse(t, file).Redact("Bluebird/123-45-6789 of Bluebrid.pdf")
	if want := "[REDACTED]/[REDACTED] of [REDACTED].pdf"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTouchesAcrossWindows(t *testing.T) {
	set := parse(t, "rules: [{id: a, terms: [Bluebird], reason: b}]")
	for tail, want := range map[string]bool{"Bluebird and more": true, "Blackbird": false} {
		if got, err := set.Touches(strings.NewReader(strings.Repeat("a ", 128<<10-2) + tail)); got != want || err != nil {
			t.Errorf("%s: got %v, %v", tail, got, err)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	const start = "rules:\n  - id: a\n    reason: b\n"
	for _, c := range []struct {
		text string
		line int
		says string
	}{
		{"", 1, "empty"},
		{"rules:\n\t- id: a", 2, "tab"},
		{"rules:\n  - id:\u00a0a\n    reason: b", 2, "no-break"},
		{"rules: []", 1, "list of rules"},
		{start, 2, "needs"},
		{start + "    patern: x", 4, `no key "patern"`},
		{start + "    pattern: '(x'", 4, "missing closing )"},
		{start + "    pattern: 'x*'", 4, "empty text"},
		{start + `    pattern: "\bx"`, 4, "single quotes"},
		{start + `    pattern: "\d"`, 4, "single quotes"},
		{start + `    pattern: '\\d{3}'`, 4, "doubled"},
		{start + `    pattern: ‘x’`, 4, "curly"},
		{start + `    pattern: '\d–\d'`, 4, "long dash"},
		{start + "    pattern: [0-9]", 4, "single quotes"},
		{start + "    terms: x, y", 4, "list"},
		{start + "    terms: [x]\n    terms: [y]", 5, "twice"},
		{start + "    terms: [Jos\xe9]", 4, "UTF-8"},
		{start + "    preset: passport", 4, "no preset"},
		{start + "    terms: [x]\n  - {id: a, terms: [y], reason: c}", 5, "earlier rule"},
		{start + "    terms: [x]\n---\n" + start, 5, "second document"},
		{"rules:\n  - {id: bluebird, terms: [Bluebird], reason: c}", 2, "published"},
	} {
		_, err := rules.Parse([]byte(c.text))
		if m, ok := errors.AsType[*rules.Mistake](err); !ok || m.Line != c.line || !strings.Contains(m.What, c.says) {
			t.Errorf("%q: got %v, want line %d and %q", c.text, err, c.line, c.says)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add(file, "123-45-\n6789 Bluebrid ﬃ \xff")
	f.Add("rules: [{preset: account}, {preset: card}, {preset: phone}]", "GB82 WEST 1234 5698 7654 32 +4111111111111111")
	f.Fuzz(func(t *testing.T, file, text string) {
		set, err := rules.Parse([]byte(file))
		if err != nil {
			return
		}
		for _, hit := range set.Find(text) {
			for _, span := range hit.Cover {
				if span.Start < hit.Start || span.End > hit.End || span.Start >= span.End || span.End > len(text) {
					t.Fatalf("%v is not inside %v", span, hit.Span)
				}
			}
		}
	})
}
