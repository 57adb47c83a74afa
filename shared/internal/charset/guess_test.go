package charset

import (
	"strings"
	"testing"
)

func TestUnlabelledText(t *testing.T) {
	const polish = "Proszę o przesłanie podpisanej umowy do piątku, ponieważ zarząd nie może się bez niej zebrać. " +
		"Dziękuję za pomoc i przepraszam za opóźnienie, które wynikło z naszej strony."
	cases := []struct {
		name string
		page int
		text string
	}{
		{name: "windows-1250", page: 1250, text: polish},
		{name: "ISO-8859-2", page: 28592, text: polish},
		{name: "windows-1251", page: 1251, text: russian},
		{name: "Macintosh Cyrillic", page: 10007, text: russian},
		{name: "French with every accent", page: 1252,
			text: strings.Repeat("Le résumé a été présenté après la fête. ", 20) + "À côté, où ça ? Noël, île, âge, ÉTÉ."},
		{name: "KOI8-R", page: 20866, text: russian},
		{name: "IBM866", page: 866, text: russian},
		{name: "ISO-8859-7", page: 1253, text: "Σας ευχαριστώ για την επιστολή και θα σας στείλω το συμβόλαιο από το γραφείο μου."},
		{name: "windows-1254", page: 1254, text: "Sözleşmeyi yarın imzalayacağız ve bir kopyasını da size göndermek için bekliyoruz."},
		{name: "ISO-8859-8-I", page: 1255, text: "תודה רבה על המכתב של החברה, אני שולח את החוזה החתום ואת כל המסמכים שלא היו שם."},
		{name: "windows-1256", page: 1256, text: "شكرا على الرسالة، سوف نرسل العقد الموقع إلى الشركة في الأسبوع القادم."},
		{name: "windows-1257", page: 1257, text: "Prašome atsiųsti pasirašytą sutartį iki penktadienio, ačiū už pagalbą."},
		{name: "windows-874", page: 874, text: "กรุณาส่งสัญญาที่ลงนามแล้วให้เราภายในวันศุกร์นี้"},
		{name: "IBM850", page: 850, text: "Grüße aus München"},
		{name: "Shift_JIS", page: 932, text: "これは契約書の写しです。"},
		{name: "EUC-JP", page: 51932, text: "これは契約書の写しです。"},
		{name: "GB18030", page: 936, text: "我们的合同已经在今天发出了，请查收。"},
		{name: "Big5", page: 950, text: "我們的合約已經在今天發出了，請查收。"},
		{name: "EUC-KR", page: 949, text: "계약서를 확인하고 내일까지 보내 주십시오."},
		{name: "IBM037", page: 37, text: "PAY TO THE ORDER OF ADA"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, choice := DecodeChoice([]byte(encode(c.page, c.text)), nil)
			if got != c.text || !choice.Guessed {
				t.Errorf("read as %+v: %q", choice, got)
			}
		})
	}
}

func TestShortWesternTextStaysWestern(t *testing.T) {
	for _, text := range []string{
		"é", "£5", "€ 12", "ÉTÉ", "ÅÄÖ", "Größe", "ação", "mañana", "¿Qué?", "l’été", "it’s", "“Hello”", "a—b", "wait…", "••••••",
		"20°C ±½", "§§ 12", "© ACME™", "«\u00A0oui\u00A0»", "José, Søren, Michèle, Björn", "più è così", "Ø 12",
		"He said “it’s done” – and left…",
	} {
		t.Run(text, func(t *testing.T) {
			for _, want := range []string{text, strings.Repeat(text+"\n", 200)} {
				if got := Decode([]byte(encode(1252, want)), nil); got != want {
					t.Errorf("got %.60q", got)
				}
			}
		})
	}
}

func TestGuessNames(t *testing.T) {
	cases := []struct {
		name  string
		page  int
		names string
	}{
		{name: "DOS Western", page: 437, names: "Größe.txt"},
		{name: "DOS Central European", page: 852, names: "Załącznik do umowy.doc"},
		{name: "DOS Cyrillic", page: 866, names: "Договор поставки.doc"},
		{name: "Windows Western", page: 1252, names: "résumé.doc"},
		{name: "Japanese", page: 932, names: "新しいフォルダ/見積書.xls"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			raw := encode(c.page, c.names)
			if got, _ := GuessNames([]byte(raw)).NewDecoder().String(raw); got != c.names {
				t.Errorf("got %q", got)
			}
		})
	}
}
