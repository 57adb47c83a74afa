package charset

import (
	"io"
	"strings"
	"testing"
	"unicode/utf8"
)

const russian = "Она написала, что договор с нами остаётся в силе, и я отправил ответ в понедельник."

func encode(page int, text string) string {
	raw, _ := CodePage(page).NewEncoder().String(text)
	return raw
}

func TestDecode(t *testing.T) {
	const japanese = "これは契約書の写しです。内容をご確認のうえ、ご返信ください。"
	for _, c := range []struct{ label, raw, want string }{
		{"", encode(1251, russian), russian}, {"", encode(866, russian), russian}, {"", encode(10007, russian), russian},
		{"", encode(1201, russian), russian}, {"utf-8", encode(20866, russian), russian}, {"latin1", russian, russian},
		{"", encode(932, japanese), japanese}, {"", encode(50220, japanese), japanese},
		{"", encode(37, "PAY TO THE ORDER OF ADA"), "PAY TO THE ORDER OF ADA"},
		{"cp874", encode(874, "สัญญา"), "สัญญา"}, {"us-ascii", "caf\xE9", "café"}, {"utf-7", "caf+AOk- 1 +- 1", "café 1 + 1"},
	} {
		if got := Decode([]byte(c.raw), Lookup(c.label)); got != c.want {
			t.Errorf("%q as %q: got %q, want %q", c.raw, c.label, got, c.want)
		}
	}
}

func TestStreamThatChangesCharset(t *testing.T) {
	start := strings.Repeat("é", 3*blockSize) + "\n"
	got, err := io.ReadAll(NewReader(strings.NewReader(start+encode(1251, russian)), nil))
	if err != nil || string(got) != start+russian {
		t.Errorf("got %d bytes and %v, want %d", len(got), err, len(start+russian))
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(encode(1251, russian)), "utf-7")
	f.Fuzz(func(t *testing.T, raw []byte, label string) {
		GuessNames(raw)
		if text := Decode(raw, Lookup(label)); !utf8.ValidString(text) {
			t.Errorf("not UTF-8: %q", text)
		}
	})
}
