package numbering

import (
	"fmt"
	"strconv"
	"strings"
)

// A Style is a way of writing a number. Its values are those of ST_NumberFormat
// (ECMA-376 Part 1, 17.18.59), and one that is not listed here is written as Decimal.
type Style string

// The styles that the formats' readers name.
const (
	Decimal     Style = "decimal"
	DecimalZero Style = "decimalZero"
	UpperRoman  Style = "upperRoman"
	LowerRoman  Style = "lowerRoman"
	UpperLetter Style = "upperLetter"
	LowerLetter Style = "lowerLetter"
	// The Letter styles go on from z with aa, bb, cc. These two go on with aa, ab, ac.
	UpperAlphabetic Style = "upperAlphabetic"
	LowerAlphabetic Style = "lowerAlphabetic"
	Ordinal         Style = "ordinal"
	CardinalText    Style = "cardinalText"
	OrdinalText     Style = "ordinalText"
	RussianLower    Style = "russianLower"
	RussianUpper    Style = "russianUpper"
	// Word and LibreOffice name the Greek styles by their first letters.
	GreekLower Style = "α, β, γ, ..."
	GreekUpper Style = "Α, Β, Γ, ..."
	Circled    Style = "decimalEnclosedCircle"
	Chinese    Style = "chineseCounting"
	Chicago    Style = "chicago"
	Bullet     Style = "bullet"
	None       Style = "none"
)

// StyleOfCode returns the style for an MSONFC, [MS-OSHARED] 2.2.1.3, which is how DOC and RTF name one.
func StyleOfCode(code int) Style {
	switch code {
	case 1:
		return UpperRoman
	case 2:
		return LowerRoman
	case 3:
		return UpperLetter
	case 4:
		return LowerLetter
	case 5:
		return Ordinal
	case 6:
		return CardinalText
	case 7:
		return OrdinalText
	case 9:
		return Chicago
	case 11, 33, 37, 39:
		return Chinese
	case 18, 28:
		return Circled
	case 22:
		return DecimalZero
	case 23:
		return Bullet
	case 58:
		return RussianLower
	case 59:
		return RussianUpper
	case 60:
		return GreekLower
	case 61:
		return GreekUpper
	case 255:
		return None
	}
	return Decimal
}

// maxSpelled is the largest number that is written in letters or words. It keeps a label short whatever its start value.
const maxSpelled = 3999

// Format writes n in this style.
func (s Style) Format(n int) string {
	if s == Bullet || s == None {
		return ""
	}
	if n < 1 || n > maxSpelled {
		return strconv.Itoa(n)
	}
	const (
		latin   = "abcdefghijklmnopqrstuvwxyz"
		russian = "абвгдежзиклмнопрстуфхцчшщыэюя"
		greek   = "αβγδεζηθικλμνξοπρστυφχψω"
	)
	switch s {
	case DecimalZero:
		return fmt.Sprintf("%02d", n)
	case UpperRoman:
		return roman(n)
	case LowerRoman:
		return strings.ToLower(roman(n))
	case UpperLetter:
		return strings.ToUpper(repeated(latin, n))
	case LowerLetter:
		return repeated(latin, n)
	case UpperAlphabetic:
		return strings.ToUpper(alphabetic(n))
	case LowerAlphabetic:
		return alphabetic(n)
	case RussianLower:
		return repeated(russian, n)
	case RussianUpper:
		return strings.ToUpper(repeated(russian, n))
	case GreekLower:
		return repeated(greek, n)
	case GreekUpper:
		return strings.ToUpper(repeated(greek, n))
	case Chicago:
		return repeated("*†‡§", n)
	case Ordinal:
		return strconv.Itoa(n) + ordinalSuffix(n)
	case CardinalText:
		return capitalise(cardinalWords(n))
	case OrdinalText:
		return capitalise(ordinalWords(n))
	case Chinese, "chineseCountingThousand", "japaneseCounting", "taiwaneseCounting", "taiwaneseCountingThousand":
		return chinese(n)
	case Circled, "decimalEnclosedCircleChinese":
		if n <= 20 {
			return string('①' + rune(n-1))
		}
	}
	return strconv.Itoa(n)
}

func roman(n int) string {
	hundreds := [...]string{"", "C", "CC", "CCC", "CD", "D", "DC", "DCC", "DCCC", "CM"}
	tens := [...]string{"", "X", "XX", "XXX", "XL", "L", "LX", "LXX", "LXXX", "XC"}
	units := [...]string{"", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"}
	return strings.Repeat("M", n/1000) + hundreds[n/100%10] + tens[n/10%10] + units[n%10]
}

// repeated writes each letter once, then each twice, and so on.
func repeated(alphabet string, n int) string {
	letters := []rune(alphabet)
	return strings.Repeat(string(letters[(n-1)%len(letters)]), (n-1)/len(letters)+1)
}

func alphabetic(n int) string {
	if n == 0 {
		return ""
	}
	return alphabetic((n-1)/26) + string('a'+rune((n-1)%26))
}

func ordinalSuffix(n int) string {
	if n%10 > 3 || n/10%10 == 1 {
		return "th"
	}
	return [...]string{"th", "st", "nd", "rd"}[n%10]
}

func capitalise(words string) string { return strings.ToUpper(words[:1]) + words[1:] }

func cardinalWords(n int) string {
	small := [...]string{
		"", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
		"eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
	}
	tens := [...]string{2: "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}
	switch {
	case n >= 1000:
		return strings.TrimSpace(small[n/1000] + " thousand " + cardinalWords(n%1000))
	case n >= 100:
		return strings.TrimSpace(small[n/100] + " hundred " + cardinalWords(n%100))
	case n >= 20:
		return strings.TrimSuffix(tens[n/10]+"-"+small[n%10], "-")
	}
	return small[n]
}

func ordinalWords(n int) string {
	words := cardinalWords(n)
	for _, irregular := range [...]struct{ cardinal, ordinal string }{
		{"one", "first"}, {"two", "second"}, {"three", "third"}, {"five", "fifth"},
		{"eight", "eighth"}, {"nine", "ninth"}, {"twelve", "twelfth"}, {"ty", "tieth"},
	} {
		if stem, ok := strings.CutSuffix(words, irregular.cardinal); ok {
			return stem + irregular.ordinal
		}
	}
	return words + "th"
}

// chinese covers the numbers below 100, which Chinese and Japanese write alike.
func chinese(n int) string {
	digits := [...]string{"", "一", "二", "三", "四", "五", "六", "七", "八", "九"}
	switch {
	case n < 10:
		return digits[n]
	case n < 20:
		return "十" + digits[n%10]
	case n < 100:
		return digits[n/10] + "十" + digits[n%10]
	}
	return strconv.Itoa(n)
}
