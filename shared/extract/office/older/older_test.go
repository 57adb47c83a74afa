package older

import (
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/office/ole"
	"custody/shared/testkit/extracttest"
)

const (
	wordPerfectPrefix = "\xFFWPC\x10\x00\x00\x00\x01\x0A\x00\x01\x00\x00\x00\x00"
	writeMagic        = "\x31\xBE\x00\x00\x00\xAB"
)

func compound(stream, content string) string {
	return string(ole.Build(map[string][]byte{stream: []byte(content)}))
}

func TestFilesWaitForLibreOffice(t *testing.T) {
	cases := []struct{ name, data, mediaType string }{
		{name: "WordPerfect", data: wordPerfectPrefix, mediaType: wordPerfect},
		{name: "WordPerfect in a compound file", data: compound("PerfectOffice_MAIN", wordPerfectPrefix), mediaType: wordPerfect},
		{name: "Write", data: writeMagic + strings.Repeat("\x01", 122), mediaType: write},
		{name: "Word for DOS", data: writeMagic + strings.Repeat("\x00", 122), mediaType: wordForDOS},
		{name: "Works 4", data: compound("MN0", "text"), mediaType: works},
		{name: "Works 2000", data: compound("CONTENTS", "CHNKINK text"), mediaType: works},
		{name: "Works spreadsheet", data: "\xFF\x00\x02\x00\x04\x04", mediaType: worksSheet},
		{name: "Lotus 1-2-3", data: "\x00\x00\x02\x00\x06\x04", mediaType: lotus123},
		{name: "Lotus Word Pro", data: "WordPro\x00", mediaType: wordPro},
		{name: "Quattro Pro", data: compound("NativeContent_MAIN", "cells"), mediaType: quattroPro},
		{name: "Publisher", data: compound("Quill", "text"), mediaType: publisher},
		{name: "Visio", data: compound("VisioDocument", "shapes"), mediaType: visio},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got := extracttest.Read(t, Format(), extracttest.Input(t, "file", []byte(c.data)))
			if got.Metadata.MediaType != c.mediaType || got.Exception != evidence.NeedsOCR || !strings.Contains(got.Detail, "LibreOffice") {
				t.Errorf("got %s, %s: %s", got.Metadata.MediaType, got.Exception, got.Detail)
			}
		})
	}
}

func TestEncryptedWordPerfect(t *testing.T) {
	got := extracttest.Read(t, Format(), extracttest.Input(t, "file", []byte(wordPerfectPrefix[:12]+"\x5A\x3C\x00\x00")))
	if got.Exception != evidence.Encrypted || !got.Metadata.PasswordProtected {
		t.Errorf("got %+v", got)
	}
}

func TestDeclinesOtherFiles(t *testing.T) {
	const cursor = "\x00\x00\x02\x00\x01\x00\x20\x20"
	printerFile := strings.Replace(wordPerfectPrefix, "\x0A", "\x13", 1)
	extracttest.Declines(t, Format(), "WordPro is a word", cursor, printerFile, compound("CONTENTS", "%PDF-1.4"))
}

func FuzzOlder(f *testing.F) {
	extracttest.Fuzz(f, Format(), []byte(wordPerfectPrefix), []byte(writeMagic), []byte(compound("PerfectOffice_MAIN", wordPerfectPrefix)))
}
