package whatsapp

import (
	"strconv"
	"strings"
	"unicode"
)

// A stamp is the date and time that open a message, in the phone's locale:
//
//	[3/27/22, 9:41:55 PM] on iOS
//	27.03.2022, 21:41 - on Android
type stamp struct {
	shape shape
	// date holds the three numbers as they were written, and era what is to be added to the year.
	date                 [3]int
	era                  int
	yearFirst            bool
	hour, minute, second int
	// twelveHour is set if a word gave the half of the day, and strangeWord if one was not understood.
	twelveHour, strangeWord bool
	// rightToLeft is set if the stamp holds the marks of a locale such as Arabic.
	rightToLeft bool
}

// A shape is what all the stamps of one file share. A stamp of another shape was pasted into a message.
type shape struct {
	bracketed, timeFirst, seconds bool
	separator                     string
}

const (
	leftToRight = "\u200E"
	rightToLeft = "\u200F"
	// invisible are the marks of direction, and the byte order mark.
	invisible = "\u200E\u200F\u061C\u202A\u202B\u202C\u2066\u2067\u2068\u2069\uFEFF"
	// longestStamp is in bytes, of which a mark or a digit may take three.
	longestStamp = 128
)

// cutStamp splits a line into its stamp, both parsed and as written, and the rest.
func cutStamp(line string) (s stamp, written, rest string, ok bool) {
	line = strings.TrimLeft(line, invisible)
	line, s.shape.bracketed = strings.CutPrefix(line, "[")
	end := " - "
	if s.shape.bracketed {
		end = "]"
	}
	at := strings.Index(line[:min(len(line), longestStamp)], end)
	if at < 0 {
		return s, "", "", false
	}
	written = line[:at]
	s.rightToLeft = strings.Contains(written, rightToLeft)
	ok = s.parse(written)
	return s, written, strings.TrimPrefix(line[at+len(end):], " "), ok
}

// split returns the numbers in text, and the gaps before, between and after them.
func split(text string) (numbers, gaps []string) {
	var run []rune
	inNumber := false
	end := func() {
		if inNumber {
			numbers = append(numbers, string(run))
		} else {
			gaps = append(gaps, string(run))
		}
		run = run[:0]
		inNumber = !inNumber
	}
	for _, r := range text {
		if r > unicode.MaxASCII && strings.ContainsRune(invisible, r) {
			continue
		}
		if unicode.IsDigit(r) != inNumber {
			end()
		}
		switch {
		case inNumber:
			run = append(run, asciiDigit(r))
		case unicode.IsSpace(r):
			run = append(run, ' ')
		default:
			run = append(run, r)
		}
	}
	if inNumber {
		end()
	}
	end()
	return numbers, gaps
}

// asciiDigit relies on Unicode keeping each script's ten digits together, from zero up.
func asciiDigit(digit rune) rune {
	zero := digit
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (digit-zero)%10
}

func (s *stamp) parse(text string) bool {
	numbers, gaps := split(text)
	if len(numbers) != 5 && len(numbers) != 6 {
		return false
	}
	s.shape.seconds = len(numbers) == 6
	s.shape.timeFirst = gaps[1] == ":" || gaps[1] == "." && strings.ContainsAny(gaps[len(numbers)-1], "/-")
	dateAt, timeAt := 0, 3
	if s.shape.timeFirst {
		dateAt, timeAt = len(numbers)-3, 0
	}
	if !s.parseDate(numbers[dateAt:dateAt+3], gaps[dateAt:dateAt+3]) {
		return false
	}
	clock := []*int{&s.hour, &s.minute, &s.second}[:len(numbers)-3]
	for i, field := range clock {
		number := numbers[timeAt+i]
		gap := strings.TrimSpace(gaps[timeAt+i])
		// Canadian French writes "21 h 41 min 55 s".
		if len(number) > 2 || i > 0 && (len(number) != 2 || gap != ":" && gap != "." && gap != "h" && gap != "min") {
			return false
		}
		*field, _ = strconv.Atoi(number)
	}
	// A stamp opens with a number, or with its era or half of the day.
	if opening := fold(gaps[0]); opening != "" && s.era == 0 && halfOfDay(opening) == noHalf {
		return false
	}
	between := gaps[max(dateAt, timeAt)]
	if s.era != 0 && s.yearFirst {
		gaps[0] = ""
	}
	return s.hour <= 24 && s.minute < 60 && s.second <= 60 && s.applyWords(gaps[0], between, gaps[len(numbers)])
}

// parseDate takes three numbers, and the gap before each.
func (s *stamp) parseDate(numbers, gaps []string) bool {
	first := strings.TrimSpace(gaps[1])
	second := strings.TrimSpace(gaps[2])
	s.yearFirst = len(numbers[0]) > 2
	if era := japaneseEra(strings.TrimSpace(gaps[0])); era != 0 {
		s.era = era
		s.yearFirst = true
	} else if letter, ok := strings.CutPrefix(second, first); ok && japaneseEra(letter) != 0 {
		s.era = japaneseEra(letter)
		second = first
	}
	s.shape.separator = first
	if first != second || first != "/" && first != "." && first != "-" {
		return false
	}
	for i, number := range numbers {
		if len(number) > 4 || i == 1 && len(number) > 2 {
			return false
		}
		s.date[i], _ = strconv.Atoi(number)
	}
	return true
}

// applyWords reads the words around the time, and reports whether they could be part of a stamp.
func (s *stamp) applyWords(gaps ...string) bool {
	const longestPhrase = 16
	for _, gap := range gaps {
		var words []string
		for word := range strings.FieldsFuncSeq(gap, func(r rune) bool { return r == ' ' || r == ',' || r == '،' }) {
			if folded := fold(word); !isFiller(folded) {
				words = append(words, folded)
			}
		}
		phrase := strings.Join(words, "")
		half := halfOfDay(phrase)
		switch {
		case half != noHalf:
			s.hour = half.apply(s.hour)
			s.twelveHour = true
		case len([]rune(phrase)) > longestPhrase:
			return false
		case phrase != "":
			s.strangeWord = true
		}
	}
	s.hour %= 24
	return true
}

// fold puts a word in lower case, without its dots and spaces.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || r == ' ' {
			return -1
		}
		return unicode.ToLower(r)
	}, word)
}
