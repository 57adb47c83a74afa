package charset

import (
	"strings"
	"testing"
)

func expectGuessed(t *testing.T, page int, text string) {
	t.Helper()
	if got := Decode([]byte(encode(page, text)), nil); got != text {
		t.Errorf("%.60q in code page %d reads as %.60q", text, page, got)
	}
}

func TestAFewWordsAreEnough(t *testing.T) {
	for page, texts := range map[int][]string{
		932:   {"ありがとう", "見積書です", "テスト", "会議は10時から\r\n"},
		51932: {"ありがとう", "見積書です"},
		936:   {"请查收合同", "明天开会", "Q3 财务报告"},
		950:   {"請查收合約", "明天開會"},
		949:   {"감사합니다", "계약서 확인"},
		1251:  {"Спасибо", "Счёт оплачен"},
		20866: {"Спасибо", "Договор готов"},
		866:   {"Договор готов"},
		1253:  {"Ευχαριστώ πολύ"},
		1255:  {"תודה רבה לכם"},
		1256:  {"شكرا على الرسالة"},
		874:   {"ขอบคุณมากครับ"},
		1250:  {"Proszę o połączenie", "Děkuji, že jste přišli včas"},
		1254:  {"Sözleşmeyi yarın imzalayacağız"},
		437:   {"Grüße aus München"},
	} {
		for _, text := range texts {
			expectGuessed(t, page, text)
		}
	}
}

// Repeating a text multiplies any lead that a wrong reading has.
func TestWesternTextStaysWestern(t *testing.T) {
	for _, text := range []string{
		"é", "à", "£5", "€ 12", "ÉTÉ", "Größe", "ação", "mañana", "¿Qué?", "l’été", "it’s", "“Hello”", "a—b", "yes – no", "wait…", "• one",
		"••••••", "\u00A0\u00A0\u00A0\u00A0x", "a\u00A0b", "20°C ±½", "40 m³", "§§ 12", "© ACME™", "«\u00A0oui\u00A0»", "päätös", "Það er",
		"José, Søren, Michèle, Björn", "più è così", "1º 2ª", "CAFÉ", "ESPAÑA", "Ø 12", "a ¦ b", "Åsa", "I’m", "“I said”", "———",
	} {
		expectGuessed(t, 1252, text)
		expectGuessed(t, 1252, strings.Repeat(text+"\n", 200))
	}
}
