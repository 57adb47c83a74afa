package symbolfont_test

import (
	"testing"

	"custody/shared/extract/internal/symbolfont"
)

func TestConvert(t *testing.T) {
	for _, c := range []struct{ name, font, stored, want string }{
		{name: "letters", font: "Symbol", stored: "5 mW ³ p", want: "5 μΩ ≥ π"},
		{name: "private-use characters", font: "SYMBOL", stored: "\uf06d\uf0fe", want: "μ⎭"},
		{name: "a character that the font lacks", font: "Symbol", stored: "μ\tЖ", want: "μ\tЖ"},
		{name: "boxes", font: "Wingdings", stored: "þý¨o", want: "☑☒☐☐"},
		{name: "a code that Windows-1252 moves", font: "Wingdings", stored: "Œ", want: "➊"},
		{name: "a row of ticks is no word", font: "Wingdings 2", stored: "PPPOP", want: "✓✓✓✗✓"},
		{name: "words under a picture font stay words", font: "Wingdings", stored: "shred it", want: "shred it"},
		{name: "and so do private-use ones", font: "Webdings", stored: "\uf062\uf075\uf072\uf06e", want: "burn"},
		{name: "WordPerfect's punctuation", font: "WP TypographicSymbols", stored: "A'@", want: "“§”"},
		{name: "an ordinary font", font: "Sylfaen", stored: "mg", want: "mg"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := string(symbolfont.Named(c.font).Convert([]byte(c.stored))); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
