package charset

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

const russian = "Она написала, что договор с нами остаётся в силе, и я отправил ответ в понедельник."

func encode(page int, text string) string {
	raw, _ := CodePage(page).NewEncoder().String(text)
	return raw
}

func TestDecode(t *testing.T) {
	cases := []struct {
		name   string
		label  string
		raw    string
		want   string
		choice Choice
	}{
		{name: "ASCII", raw: "plain", want: "plain", choice: Choice{Name: "UTF-8"}},
		{name: "a true label", label: "cp874", raw: encode(874, "สัญญา"), want: "สัญญา", choice: Choice{Name: "windows-874"}},
		{name: "UTF-8 outranks a label", label: "latin1", raw: russian, want: russian, choice: Choice{Name: "UTF-8"}},
		{name: "a mark outranks a label", label: "latin1", raw: "\xFF\xFEa\x00", want: "a", choice: Choice{Name: "UTF-16LE"}},
		{name: "UTF-16 with no mark", raw: encode(1201, russian), want: russian, choice: Choice{Name: "UTF-16BE", Guessed: true}},
		{name: "falsely UTF-8", label: "utf-8", raw: encode(20866, russian), want: russian, choice: Choice{Name: "KOI8-R", Guessed: true}},
		{name: "falsely ASCII", label: "us-ascii", raw: "caf\xE9", want: "café", choice: Choice{Name: "windows-1252", Guessed: true}},
		{name: "a stray byte in UTF-8", raw: "déjà vu \x96 café", want: "déjà vu – café", choice: Choice{Name: "UTF-8"}},
		{name: "escapes", raw: encode(50220, "契約書"), want: "契約書", choice: Choice{Name: "ISO-2022-JP", Guessed: true}},
		{name: "UTF-7", label: "utf-7", raw: "caf+AOk- 1 +- 1", want: "café 1 + 1", choice: Choice{Name: "UTF-7"}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, choice := DecodeChoice([]byte(c.raw), Lookup(c.label))
			if got != c.want || choice != c.choice {
				t.Errorf("got %q as %+v, want %q as %+v", got, choice, c.want, c.choice)
			}
		})
	}
}

func TestOperatorsFile(t *testing.T) {
	text := strings.Repeat("Müller’s café\r\n", 1000)
	cases := []struct{ name, raw string }{
		{name: "UTF-8", raw: text},
		{name: "UTF-8 with a mark", raw: utf8Mark + text},
		{name: "UTF-16LE", raw: encode(1200, text)},
		{name: "UTF-16LE with a mark", raw: encode(1200, utf8Mark+text)},
		{name: "UTF-16BE", raw: encode(1201, text)},
		{name: "UTF-16BE with a mark", raw: encode(1201, utf8Mark+text)},
		{name: "Windows-1252", raw: encode(1252, text)},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, err := io.ReadAll(NewReader(iotest.OneByteReader(strings.NewReader(c.raw))))
			if err != nil || string(got) != text {
				t.Errorf("got %.40q and %v", got, err)
			}
		})
	}
}

func TestOperatorsFileKeepsAnErrorThatComesOnce(t *testing.T) {
	got, err := io.ReadAll(NewReader(iotest.TimeoutReader(strings.NewReader("short"))))
	if string(got) != "short" || !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestStreamThatChangesCharset(t *testing.T) {
	start := strings.Repeat("é", 3*blockSize) + "\n"
	got, err := io.ReadAll(NewEvidenceReader(strings.NewReader(start+encode(1251, russian)), nil))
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
