package plain

import (
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/testkit/extracttest"
)

func samples() extracttest.Samples {
	return extracttest.Samples{
		{Data: "name,amount\nAda\x00\x00\x00,7\n", Text: "name,amount\nAda,7\n"},
		{Data: "caf\xE9\n", Text: "café\n"},
		{Data: "\xFF\xFEh\x00i\x00", Text: "hi"},
		{Data: `{"a":"x\ny \u00e9\ud83d\ude00"}`, Text: "{\"a\":\"x\ny é😀\"}"},
		{Data: "-----BEGIN PGP MESSAGE-----\n", Text: "-----BEGIN PGP MESSAGE-----\n", Exception: evidence.Encrypted},
	}
}

func TestRead(t *testing.T) { samples().Check(t, Format()) }

func TestLongTextComesOutWhole(t *testing.T) {
	want := strings.Repeat("Grüße ", 500_000) + "end"
	if got := extracttest.Read(t, Format(), extracttest.Input(t, "file", []byte(want))); got.Text != want || got.Exception != "" {
		t.Errorf("got %d of %d bytes, and exception %q", len(got.Text), len(want), got.Exception)
	}
}

func TestBinaryAfterTextIsFlagged(t *testing.T) {
	want := strings.Repeat("a line\n", 2000)
	got := extracttest.Read(t, Format(), extracttest.Input(t, "file", []byte(want+strings.Repeat("\x00\x02\x03", 2000))))
	if got.Text != want || got.Exception != evidence.Partial {
		t.Errorf("got %d of %d bytes, and exception %q", len(got.Text), len(want), got.Exception)
	}
}

func TestDeclinesOtherFiles(t *testing.T) {
	extracttest.Declines(t, Format(), "\x7FELF\x02\x01\x01\x00\x00\x00\x03\x00", "%!PS-Adobe", "\x00\x00\x00\x00")
}

func FuzzText(f *testing.F) { samples().Fuzz(f, Format()) }
