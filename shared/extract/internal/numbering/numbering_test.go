package numbering_test

import (
	"slices"
	"testing"

	"custody/shared/extract/internal/numbering"
)

func TestStyles(t *testing.T) {
	for _, c := range []struct {
		style  numbering.Style
		number int
		want   string
	}{
		{style: numbering.UpperRoman, number: 1949, want: "MCMXLIX"},
		{style: numbering.LowerRoman, number: 4, want: "iv"},
		{style: numbering.LowerRoman, number: 1 << 30, want: "1073741824"},
		{style: numbering.LowerLetter, number: 28, want: "bb"},
		{style: numbering.UpperAlphabetic, number: 28, want: "AB"},
		{style: numbering.LowerLetter, number: 0, want: "0"},
		{style: numbering.DecimalZero, number: 7, want: "07"},
		{style: numbering.Ordinal, number: 22, want: "22nd"},
		{style: numbering.Ordinal, number: 112, want: "112th"},
		{style: numbering.CardinalText, number: 142, want: "One hundred forty-two"},
		{style: numbering.OrdinalText, number: 21, want: "Twenty-first"},
		{style: numbering.OrdinalText, number: 30, want: "Thirtieth"},
		{style: numbering.OrdinalText, number: 14, want: "Fourteenth"},
		{style: numbering.Chinese, number: 21, want: "二十一"},
		{style: numbering.GreekLower, number: 3, want: "γ"},
		{style: numbering.RussianUpper, number: 2, want: "Б"},
		{style: numbering.Circled, number: 2, want: "②"},
		{style: numbering.Chicago, number: 6, want: "††"},
		{style: "thaiLetters", number: 5, want: "5"},
	} {
		t.Run(c.want, func(t *testing.T) {
			if got := c.style.Format(c.number); got != c.want {
				t.Errorf("%d as %s is %q", c.number, c.style, got)
			}
		})
	}
}

func contract() *numbering.List {
	article := numbering.Placeholder(0)
	return &numbering.List{Levels: [numbering.Levels]numbering.Level{
		{Style: numbering.UpperRoman, Start: 1, Pattern: "Article " + article},
		{Style: numbering.Decimal, Start: 1, Pattern: article + "." + numbering.Placeholder(1), Legal: true},
		{Style: numbering.LowerLetter, Start: 1, Pattern: "(" + numbering.Placeholder(2) + ")", KeepsCounting: 1},
		{Style: numbering.Bullet, Pattern: "o"},
		{Style: numbering.Bullet, Pattern: "Note:"},
	}}
}

func TestCounting(t *testing.T) {
	for _, c := range []struct {
		name   string
		levels []int
		want   []string
	}{
		{name: "a higher level restarts a lower", levels: []int{0, 1, 1, 0, 1}, want: []string{"Article I", "1.1", "1.2", "Article II", "2.1"}},
		{name: "a skipped level counts as begun", levels: []int{1, 0}, want: []string{"1.1", "Article II"}},
		{name: "a level may run on", levels: []int{2, 1, 2, 0, 2}, want: []string{"(a)", "1.2", "(b)", "Article II", "(a)"}},
		{name: "a bullet is left out unless it is a word", levels: []int{3, 4}, want: []string{"", "Note:"}},
		{name: "a level out of range has no label", levels: []int{-1, 99}, want: []string{"", ""}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var counters numbering.Counters
			var got []string
			list := contract()
			for _, level := range c.levels {
				got = append(got, counters.Next(list, level))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestNumbersOnASlideRestartAfterOtherText(t *testing.T) {
	roman := numbering.Scheme{Name: "romanLcParenBoth", Start: 3}
	var box numbering.TextBox
	got := []string{
		box.Next(0, roman),
		box.Next(1, numbering.Scheme{}),
		box.Next(0, roman),
		box.Next(0, numbering.Scheme{}),
		box.Next(0, roman),
	}
	if want := []string{"(iii)", "", "(iv)", "", "(iii)"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
