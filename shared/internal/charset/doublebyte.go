package charset

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// ideographic is a language in a double-byte set. Each standard puts its
// everyday characters in a range of their own.
type ideographic struct {
	ranges []codeRange
	// common are the characters that make up much of any text.
	common string
	// firstTrail is the least second byte of a character in the ranges.
	firstTrail byte
	// spaced is set if words have spaces between them.
	spaced bool
	// narrowKana is set if some single bytes are katakana.
	narrowKana bool
}

type codeRange struct{ first, last, cost int }

const (
	commonMarks = "、。，：「」（）ー\u3000"
	commonKanji = "日一国会人年大十二本中長出三同時政事自行社見月分議後前民生連五発間対上部東者地合市業内相方四定今回新場金員九入選立開手米力学問高代明実円" +
		"関決子動京全目表経通外最言氏現理調体化田当八六約主題下意法不来作性的要用制治度務強気小七成期公持野取都和統以機平総加山思家話区計書名報文送信確認資料願様件"
)

func shiftJIS() ideographic {
	return ideographic{
		ranges:     []codeRange{{0x829F, 0x82F1, 6}, {0x8340, 0x8396, 7}, {0x8140, 0x829A, 10}, {0x889F, 0x9872, 12}, {0x989F, 0xEAA4, 18}},
		common:     commonKanji,
		firstTrail: 0x40, narrowKana: true,
	}
}

func eucJP() ideographic {
	return ideographic{
		ranges:     []codeRange{{0xA4A1, 0xA4F3, 6}, {0xA5A1, 0xA5F6, 7}, {0xA1A1, 0xA3FE, 10}, {0xB0A1, 0xCFD3, 12}, {0xD0A1, 0xF4A6, 18}},
		common:     commonKanji,
		firstTrail: 0xA1,
	}
}

func simplifiedChinese() ideographic {
	return ideographic{
		ranges: []codeRange{{0xA1A1, 0xA1FE, 10}, {0xA3A1, 0xA3FE, 10}, {0xB0A1, 0xD7F9, 12}, {0xD8A1, 0xF7FE, 17}},
		common: "的一是不了在人有我他这个们中来上大为和国地到以说时要就出会可也你对生能而子那得于着下自之年过发后作里用道行所然家种事成方多经么去法学如都同现当没动面" +
			"起看定天分还进好小部其些主样理心本前开但因只从想实日者意无力与长把机十第公此已工使情明性知全三又关点正业外将两高间由问很最重并物手应向头文体政相见被利二等产" +
			"或新制加月话合回特代内信表化给位次度门任常先通提立员解名入条数目期金务报告司请件单计价收议",
		firstTrail: 0xA1,
	}
}

func traditionalChinese() ideographic {
	return ideographic{
		ranges: []codeRange{{0xA140, 0xA1FE, 10}, {0xA440, 0xC67E, 13}, {0xC940, 0xF9D5, 19}},
		common: "的一是不了在人有我他這個們中來上大為和國地到以說時要就出會可也你對生能而子那得於著下自之年過發後作裡用道行所然家種事成方多經麼去法學如都同現當沒動面" +
			"起看定天分還進好小部其些主樣理心本前開但因只從想實日者意無力與長把機十第公此已工使情明性知全三又關點正業外將兩高間由問很最重並物手應向頭文體政相見被利二等產" +
			"或新制加月話合回特代內信表化給位次度門任常先通提立員解名入條數目期金務報告司請件單計價收議",
		firstTrail: 0x40,
	}
}

func hangul() ideographic {
	return ideographic{
		ranges: []codeRange{{0xB0A1, 0xC8FE, 12}, {0xA1A1, 0xA3FE, 11}, {0xCAA1, 0xFDFE, 18}},
		common: "이다는의에을를하가고지한로기서은사도으리자니대어있정나시수인일그아들것해적부상보게제과전만스주라구장요면소우원내거여문성없습합입했할용되동위회공화경와신마비연" +
			"계무관세치중조생방모국오미개실학간업발유분안행결진선물야드명금약본최종재단확감녕십까않된될트터파",
		firstTrail: 0xA1, spaced: true,
	}
}

func (l ideographic) cost(s *sample, enc encoding.Encoding, limit int) (total int) {
	const narrowKana, asciiByte, touchesASCII = 9, 5, 4
	decoder, decoded, end := enc.NewDecoder(), make([]byte, 2*utf8.UTFMax), 0
	for _, i := range s.foreign {
		switch lead := s.text[i]; {
		case total > limit:
			return total
		case i < end:
			continue
		case l.narrowKana && lead >= 0xA1 && lead <= 0xDF:
			total += narrowKana
			if alone := (i == 0 || s.text[i-1] < utf8.RuneSelf) && (i+1 == len(s.text) || s.text[i+1] < utf8.RuneSelf); alone || s.letterAt(i+1) {
				total += 2 * touchesASCII
			}
			continue
		case i+1 == len(s.text):
			return total + impossible/2 // The sample may have been cut here.
		}
		n, _, _ := decoder.Transform(decoded, s.text[i:i+2], true)
		r, size := utf8.DecodeRune(decoded[:n])
		if r == utf8.RuneError || size < n {
			total += impossible
			continue
		}
		total += l.price(r, s.text[i], s.text[i+1])
		if s.text[i+1] < utf8.RuneSelf {
			total -= asciiByte // Every other reading has that byte still to explain.
		}
		if i != end && s.letterAt(i-1) {
			total += touchesASCII
		}
		if s.letterAt(i + 2) {
			total += touchesASCII
		}
		if !l.spaced && end > 0 && i == end+1 && s.text[end] == ' ' {
			total += 3
		}
		end = i + 2
	}
	return total
}

func (l ideographic) price(r rune, lead, trail byte) int {
	const mark, common, rare = 6, 8, 21
	switch {
	case strings.ContainsRune(commonMarks, r):
		return mark
	case strings.ContainsRune(l.common, r):
		return common
	}
	for _, span := range l.ranges {
		if code := int(lead)<<8 | int(trail); code >= span.first && code <= span.last && trail >= l.firstTrail {
			return span.cost
		}
	}
	return rare
}
