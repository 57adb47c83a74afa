package rules

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSieveLosesNoMatch(t *testing.T) {
	random, parts := rand.New(rand.NewPCG(1, 2)), strings.Split("1|23|456|-| |\n|a|B|k|K|é|É|@|.|青", "|")
	for _, expression := range []string{
		`\d{3}-\d{2}`, `\b\d{2,}\b`, `(?m)^a\d*$`, `(?i)ké?(\d|@)`, `\pL+@\w+`, `a.{2}B|\d{4}`, `[^ ]+\.`,
		`(?:\d[ -]?){3}`, `\A\d`, `\d\z`, `\B青+`,
	} {
		p, err := compile(expression)
		if err != nil {
			t.Fatal(err)
		}
		found := 0
		for range 500 {
			var text string
			for range 30 {
				text += parts[random.IntN(len(parts))]
			}
			got, want := slices.Collect(p.matches(text)), p.FindAllStringSubmatchIndex(text, -1)
			found += len(want)
			if !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("%s in %q: got %v, want %v", expression, text, got, want)
			}
		}
		if found == 0 {
			t.Errorf("%s never matched", expression)
		}
	}
}

func BenchmarkTouches(b *testing.B) {
	set, err := Parse([]byte(`rules: [{preset: ssn}, {preset: taxpayer}, {preset: card}, {preset: account}, {preset: phone}, {preset: email},
  {id: a, terms: [Bluebird, Ada Lovelace], reason: b}]`))
	if err != nil {
		b.Fatal(err)
	}
	text := strings.Repeat("On 12 March 2019 the parties’ counsel met again, "+
		"and agreed on $14,500 for the long-\nterm lease of Suite 410.\n", 10_000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if hit, err := set.Touches(strings.NewReader(text)); hit || err != nil {
			b.Fatal(hit, err)
		}
	}
}
