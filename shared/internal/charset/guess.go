package charset

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
)

// guess returns the character set of a sample that has no label and is not UTF-8.
func guess(sample []byte) encoding.Encoding {
	// A few accents or signs say too little, and most such text is Western.
	if distinctHighBytes(sample) < 4 && fits(sample, charmap.Windows1252) {
		return charmap.Windows1252
	}
	// The shape of the words settles the kind of script. Otherwise a few English
	// words would outvote a text in Hebrew, and French accents pass for Thai.
	candidates := []string{"ISO-8859-1", "windows-1252", "windows-1250", "ISO-8859-2", "windows-1254", "ISO-8859-9"}
	alphabets := latinAlphabets()
	if hasWordsWithoutASCII(sample) {
		candidates = []string{
			"windows-1251", "KOI8-R", "windows-1253", "ISO-8859-7", "windows-1255", "ISO-8859-8-I", "ISO-8859-8",
			"windows-1256", "ISO-8859-6", "ISO-8859-5",
		}
		alphabets = otherAlphabets()
	}
	for _, a := range alphabets {
		if a.spells(sample) {
			return a.set
		}
	}
	return detect(sample, append(candidates, "Shift_JIS", "GB18030", "EUC-KR", "Big5", "EUC-JP"), charmap.Windows1252)
}

// detect returns the candidate that chardet likes best, or else the fallback.
// The earlier candidate wins a tie, which chardet's DetectBest would settle by
// the order in which its goroutines finish.
func detect(sample []byte, candidates []string, fallback encoding.Encoding) encoding.Encoding {
	// chardet gives every double-byte set the same score for ten characters or fewer.
	repeated := bytes.Repeat(append(slices.Clip(sample), '\n'), 1+256/(len(sample)+1))
	results, _ := chardet.NewTextDetector().DetectAll(repeated)
	best := fallback
	polish := false
	confidence := 0
	for _, name := range candidates {
		at := slices.IndexFunc(results, func(r chardet.Result) bool { return r.Charset == name })
		// chardet gives 10 to a double-byte set that is merely possible.
		if at < 0 || isDoubleByte(Lookup(name)) && results[at].Confidence <= 10 {
			continue
		}
		if results[at].Confidence > confidence && fits(sample, Lookup(name)) {
			best = Lookup(name)
			confidence = results[at].Confidence
			polish = results[at].Language == "pl"
		}
	}
	// Polish in Windows-1250 has ą where ISO 8859-2 has š, which chardet overlooks.
	if best == charmap.ISO8859_2 && polish && bytes.IndexByte(sample, 0xB9) >= 0 {
		return charmap.Windows1250
	}
	// The Macintosh's Cyrillic has the small letters of Windows-1251, but я is where that has Я.
	if best == charmap.Windows1251 && bytes.IndexByte(sample, 0xFF) < 0 && hasCapitalYaInsideWord(sample) {
		return charmap.MacintoshCyrillic
	}
	return best
}

func hasCapitalYaInsideWord(windows1251 []byte) bool {
	const capitalYa, firstSmallLetter = 0xDF, 0xE0
	for i := 1; i < len(windows1251); i++ {
		if windows1251[i] == capitalYa && windows1251[i-1] >= firstSmallLetter {
			return true
		}
	}
	return false
}

func distinctHighBytes(sample []byte) int {
	seen := map[byte]bool{}
	for _, c := range sample {
		if c >= utf8.RuneSelf {
			seen[c] = true
		}
	}
	return len(seen)
}

// hasWordsWithoutASCII reports whether the bytes outside ASCII mostly stand in
// rows, as the letters of a script other than Latin do.
func hasWordsWithoutASCII(sample []byte) bool {
	var high, inRows int
	for i, c := range sample {
		if c >= utf8.RuneSelf {
			high++
		}
		if i >= 2 && min(sample[i-2], sample[i-1], c) >= utf8.RuneSelf && sample[i-1] != c {
			inRows++
		}
	}
	return 4*inRows > high
}

// unlikeLatin matches what a wrong Latin code page makes of a name: a row of
// accented letters, or an accented letter where the case changes or a folder ends.
var unlikeLatin = regexp.MustCompile(`[^ -~\n]{4}|[a-z][^\P{Lu}A-Z]|[^\P{Ll}a-z][\p{Lu}\\]`)

// GuessNames returns the character set of some file names, one a line. Archivers
// write them in the DOS code pages, so those are preferred.
func GuessNames(names []byte) encoding.Encoding {
	for _, a := range latinAlphabetsOfNames() {
		if text, _ := a.set.NewDecoder().Bytes(names); a.spells(names) && !unlikeLatin.Match(text) {
			return a.set
		}
	}
	russian := alphabet{set: charmap.CodePage866, letters: cyrillic, percent: 97, distinct: 5, telling: "аеио"}
	if russian.spells(names) {
		return russian.set
	}
	if len(names) > 200 {
		return guess(names)
	}
	var fallback encoding.Encoding = charmap.CodePage437
	for _, set := range []encoding.Encoding{simplifiedchinese.GB18030, japanese.ShiftJIS} {
		if text, _ := set.NewDecoder().String(string(names)); !strings.ContainsFunc(text, isUnusualInNames) {
			fallback = set
		}
	}
	return detect(names, []string{"Shift_JIS", "GB18030", "EUC-KR", "Big5", "EUC-JP", "windows-1251"}, fallback)
}

// isUnusualInNames reports a byte that could not be decoded, or half-width
// katakana, which is what Shift-JIS makes of Chinese.
func isUnusualInNames(r rune) bool { return r == utf8.RuneError || r >= '｡' && r <= 'ﾟ' }

// An alphabet recognises a code page that chardet does not know.
type alphabet struct {
	set *charmap.Charmap
	// letters, in lower case, make up at least percent of a text's bytes outside ASCII.
	letters string
	percent int
	// distinct is how many of the letters it takes to rule out chance, and one of
	// them must be among telling, if there are any.
	distinct int
	telling  string
}

const (
	western  = "àáâãäåæçèéêëìíîïñòóôõöøùúûüßºª°«»§"
	cyrillic = "абвгдеёжзийклмнопрстуфхцчшщъыьэюя"
)

func otherAlphabets() []alphabet {
	return []alphabet{
		{set: charmap.Windows874, letters: "านร่อกเง้มัยวีลดทสตะิปบคหแพขจไใช็ูุื์โำึผถซณศษธญฟภ", percent: 90, distinct: 8, telling: "่้เ"},
		{set: charmap.CodePage866, letters: cyrillic, percent: 97, distinct: 8, telling: "еио"},
	}
}

func latinAlphabets() []alphabet {
	return []alphabet{
		{set: charmap.Windows1257, letters: "ąčęėįšųūžāēģīķļņ„“”–", percent: 97, distinct: 4, telling: "šž"},
		{set: charmap.CodePage850, letters: western, percent: 100, distinct: 2, telling: "üé"},
	}
}

func latinAlphabetsOfNames() []alphabet {
	return []alphabet{
		{set: charmap.CodePage850, letters: western, percent: 100},
		{set: charmap.Windows1252, letters: western + "–’", percent: 100},
		{set: charmap.CodePage852, letters: "áäąčćďéěęíłńňóöőřśšťúůüűýźżž", percent: 100},
	}
}

func (a alphabet) spells(sample []byte) bool {
	var total, matched int
	var seen []rune
	for _, c := range sample {
		if c < utf8.RuneSelf {
			continue
		}
		total++
		letter := unicode.ToLower(a.set.DecodeByte(c))
		if strings.ContainsRune(a.letters, letter) {
			matched++
			if !slices.Contains(seen, letter) {
				seen = append(seen, letter)
			}
		}
	}
	return 100*matched >= a.percent*total && len(seen) >= a.distinct && (a.telling == "" || strings.ContainsAny(string(seen), a.telling))
}

// fits reports whether enc has a character for nearly all of sample.
func fits(sample []byte, enc encoding.Encoding) bool {
	text, err := enc.NewDecoder().Bytes(sample)
	characters, _ := countUTF8(text)
	return err == nil && bytes.Count(text, []byte("\uFFFD")) <= max(characters/10, len(sample)/sampleSize)
}

// sampleOf gathers the lines that are not UTF-8, each from shortly before its
// first byte outside ASCII, so that markup does not drown them.
func sampleOf(text []byte) []byte {
	var sample []byte
	for line := range bytes.Lines(text) {
		if utf8.Valid(line) {
			continue
		}
		first := slices.IndexFunc(line, func(c byte) bool { return c >= utf8.RuneSelf })
		line = line[max(0, first-80):]
		sample = append(sample, line[:min(len(line), sampleSize-len(sample))]...)
		if len(sample) == sampleSize {
			break
		}
	}
	return sample
}
