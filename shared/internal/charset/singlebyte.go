package charset

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// latin is a family of languages that scatter accents among ASCII letters. Every
// letter of a language costs the same, so that the letters which two sets share
// can never outweigh those in which they differ.
type latin struct {
	alphabets []string
	// borrowed are the letters that any of the languages has in names.
	borrowed string
}

func westernLatin() latin {
	return latin{
		alphabets: []string{"éèàêçâîôûùëïœ", "äöüßé", "áéíóúñü", "ãçáéíóúõâêôà", "àèéìòù", "àèéíòóúçï", "åäöæøé", "áðéíóúþæö", "õäöüšž"},
		borrowed:  "àáâãäåæçèéêëìíîïñòóôõöøùúûüýßœ",
	}
}

func centralLatin() latin {
	return latin{alphabets: []string{"ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíľňóôšťúýž", "áéíóöőúüű", "čćđšž", "ăâîşţ"}}
}

func (l latin) cost(s *sample, enc encoding.Encoding, limit int) (total int) {
	const native, borrowed, alien = 6, 9, 13
	set := enc.(*charmap.Charmap)
	var counts [256]int
	for _, i := range s.foreign {
		before, r, after := s.around(i, set)
		if !isLetter(r) {
			// Another set's punctuation must not undercut a Western letter.
			total += s.symbolCost(before, r, after)
			if r != charmap.Windows1252.DecodeByte(s.text[i]) {
				total += 4
			}
		} else {
			counts[s.text[i]]++
			total += native + s.accentCost(i, before, r, after)
		}
		if total > limit {
			return total
		}
	}
	extra := make([]int, len(l.alphabets))
	for c, count := range counts {
		if count == 0 {
			continue
		}
		r, price := set.DecodeByte(byte(c)), alien
		if r != 'İ' { // Its lower case is in ASCII.
			r = unicode.ToLower(r)
		}
		if strings.ContainsRune(l.borrowed, r) {
			price = borrowed
		}
		for i, alphabet := range l.alphabets {
			if !strings.ContainsRune(alphabet, r) {
				extra[i] += count * (price - native)
			}
		}
	}
	return total + slices.Min(extra)
}

// accentCost prices the place of an accented letter in its word.
func (s *sample) accentCost(i int, before, r, after rune) (cost int) {
	if !s.letterAt(i-1) && !s.letterAt(i+1) && (before >= utf8.RuneSelf || after >= utf8.RuneSelf || !strings.ContainsRune("àèéåáíóÀÈÉØ", r)) {
		cost += 4
	}
	switch {
	case unicode.IsUpper(r) && unicode.IsLower(before):
		cost += 9
	case unicode.IsUpper(r) && unicode.IsUpper(before) && unicode.IsLower(after):
		cost += 5
	case unicode.IsUpper(r) && !unicode.IsUpper(before) && !unicode.IsUpper(after):
		cost += 2
	case unicode.IsLower(r) && r != 'ß' && unicode.IsUpper(after):
		cost += 6
	}
	return cost
}

// isLetter leaves out the letters that serve as signs.
func isLetter(r rune) bool {
	const firstMark = 0x300
	if r < 'À' {
		return r|0x20 >= 'a' && r|0x20 <= 'z'
	}
	return r != 'ƒ' && r != 'ˆ' && unicode.IsLetter(r) || r >= firstMark && unicode.Is(unicode.Mn, r)
}

// symbolCost prices what is no letter. Everyday punctuation is cheaper than any
// accent, so that no amount of it can pass for one.
func (s *sample) symbolCost(before, r, after rune) (cost int) {
	const joiners, quotes, signs = "’–—…\u00A0\u00AD´·", "‘“”«»•", "£€°§©®™¿¡„ºª²³¹½¼¾±×µ¢¥¦¶№،؛؟"
	switch {
	case r == utf8.RuneError || unicode.IsControl(r):
		return impossible
	case r == before && r == after:
		return 1 // A rule or an indent.
	case r == before, strings.ContainsRune(joiners, r), strings.ContainsRune(quotes, r):
		cost = 5
	case strings.ContainsRune(signs, r):
		cost = 6
	default:
		cost = 11
	}
	if isLetter(before) && isLetter(after) && !strings.ContainsRune(joiners, r) {
		cost += 7
	} else if isLetter(after) && !isLetter(before) && strings.ContainsRune("’²³¹±¾", r) {
		cost += 4
	}
	if before >= utf8.RuneSelf && !isLetter(before) && before != r && before != '\u00A0' && r != '\u00A0' {
		cost += 3
	}
	if s.names {
		cost += 3
	}
	return cost
}

// An alphabet is a script whose words hold no ASCII.
type alphabet struct {
	// letters are in lower case, the commonest first.
	letters []rune
	// spread is how much dearer the last letter is than the first.
	spread int
	// vowels is empty if the script does not write them in line.
	vowels string
	// finals only end a word, and followers never start one.
	finals, followers string
}

func cyrillicLetters() alphabet {
	return alphabet{letters: []rune("оеаинтсрвлкмдпуяыізьбгчйжхцшюъщфэјєїёўљњћђґџ"), spread: 9, vowels: "оеаиуяыіюэєїё", followers: "ыьъ"}
}

func greekLetters() alphabet {
	return alphabet{letters: []rune("αοτεινρσπηκυμςλίόάέδγήωχύθφώβξζψϊϋΐ"), spread: 7, vowels: "αοειηυίόάέήωύώ", finals: "ς"}
}

func hebrewLetters() alphabet {
	return alphabet{letters: []rune("יוהלתארמבשנעםדקחפכסןצגטזךףץ"), spread: 5, finals: "םןךףץ"}
}

func arabicLetters() alphabet {
	return alphabet{letters: []rune("اليمونرتبدةعسفهكقحأجصطشخإىزضذثغئءکظپآؤگچژ"), spread: 8, finals: "ةى", followers: "ة"}
}

func thaiLetters() alphabet {
	return alphabet{letters: []rune("านร่อกเง้มัยวีลดทสตะิปบคหแพขจไใช็ูุื์โำึผถซณศษธญฟภฐฉๆฝ๊ฮฤฎฏ๋ฒฑฬฆฯ"), spread: 8, followers: "า่้ัีะิ็ูุื์ำึ"}
}

func (a alphabet) cost(s *sample, enc encoding.Encoding, limit int) (total int) {
	set, alike := enc.(*charmap.Charmap), 0
	for _, i := range s.foreign {
		before, r, after := s.around(i, set)
		if total > limit {
			break
		}
		if !isLetter(r) {
			total += 2 + s.symbolCost(before, r, after)
			continue
		}
		lower := unicode.ToLower(r)
		if rank := slices.Index(a.letters, lower); rank >= 0 {
			total += 3 + (len(a.letters)/2+a.spread*rank)/len(a.letters)
		} else {
			total += 13
		}
		// Vowels and consonants take turns.
		alike++
		if !isLetter(before) || a.vowels == "" || strings.ContainsRune(a.vowels, lower) != strings.ContainsRune(a.vowels, unicode.ToLower(before)) {
			alike = 0
		}
		total += min(alike*alike, 4) + a.placeCost(before, r, after)
		if s.letterAt(i-1) || s.letterAt(i+1) {
			total += 9
		}
	}
	return total
}

func (a alphabet) placeCost(before, r, after rune) (cost int) {
	switch {
	case unicode.IsUpper(r) && unicode.IsLower(before):
		cost = 9
	case unicode.IsUpper(r) && unicode.IsUpper(before) && unicode.IsLower(after):
		cost = 6
	case unicode.IsUpper(r) && !unicode.IsUpper(before):
		cost = 1
	}
	if isLetter(after) && strings.ContainsRune(a.finals, r) || !isLetter(before) && strings.ContainsRune(a.followers, unicode.ToLower(r)) {
		cost += 6
	}
	if !isLetter(before) && !isLetter(after) {
		cost += 9
	}
	if r == before {
		cost += 4
	}
	return cost
}
