package sevenzipfile_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"custody/shared/extract/archive/internal/member/membertest"
	"custody/shared/extract/archive/sevenzipfile"
	"custody/shared/testkit/extracttest"
)

func read(t *testing.T, data []byte, passwords ...string) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, sevenzipfile.Format(), extracttest.Input(t, "test", data, passwords...))
}

const all = "a.txt=alpha b.txt=bravo prose.txt=<prose>"

func TestMethods(t *testing.T) {
	for _, method := range []string{"LZMA", "LZMA2", "Deflate64", "PPMd", "BZip2", "Copy"} {
		t.Run(method, func(t *testing.T) {
			data := membertest.Fixture(t, method+".7z")
			membertest.Expect(t, read(t, data), all)
			resumed := extracttest.Read(t, membertest.Resumed(sevenzipfile.Format(), 1), extracttest.Input(t, "test", data))
			membertest.Expect(t, resumed, "b.txt=bravo prose.txt=<prose>")
		})
	}
}

func TestStructure(t *testing.T) {
	stored, solid := membertest.Fixture(t, "Copy.7z"), membertest.Fixture(t, "LZMA2.7z")
	const signature = "7z\xbc\xaf\x27\x1c\x00\x04"
	empty := append(binary.LittleEndian.AppendUint32([]byte(signature), crc32.ChecksumIEEE(make([]byte, 20))), make([]byte, 20)...)
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"folder and link": {membertest.Fixture(t, "kinds.7z"), "folder/empty= link=!not_a_file"},
		"no members":      {empty, "!empty"},
		"self-extracting": {slices.Concat([]byte("MZ stub "+signature), solid), all},
		"bad checksum":    {bytes.Replace(stored, []byte("alpha"), []byte("alpho"), 1), "a.txt=alpho!corrupt b.txt=bravo prose.txt=<prose>"},
		"bad solid block": {slices.Concat(solid[:32], []byte{0x7f}, solid[33:]), "a.txt=!corrupt b.txt=!corrupt prose.txt=!corrupt"},
		"bad header":      {slices.Concat(solid[:len(solid)-1], []byte{0x7f}), "!corrupt"},
		"cut short":       {solid[:100], "!corrupt"},
	} {
		t.Run(name, func(t *testing.T) { membertest.Expect(t, read(t, c.data), c.want) })
	}
	if got := extracttest.Read(t, sevenzipfile.Format(), extracttest.Input(t, "set.7z.001", solid[:100])); !strings.Contains(got.Detail, "multi-volume") {
		t.Errorf("a first volume: %q", got.Detail)
	}
}

func TestPasswords(t *testing.T) {
	for name, locked := range map[string]string{
		"data-locked.7z":   "a.txt=!encrypted b.txt=!encrypted !encrypted",
		"stored-locked.7z": "a.txt=!encrypted b.txt=!encrypted !encrypted",
		"header-locked.7z": "!encrypted",
	} {
		t.Run(name, func(t *testing.T) {
			data := membertest.Fixture(t, name)
			membertest.Expect(t, read(t, data), locked)
			membertest.Expect(t, read(t, data, "wrong"), locked)
			membertest.Expect(t, read(t, data, "wrong", "sesame"), "a.txt=alpha b.txt=bravo")
		})
	}
	mixed := membertest.Fixture(t, "mixed.7z")
	membertest.Expect(t, read(t, mixed, "other", "sesame"), all)
	membertest.Expect(t, read(t, mixed, "other"), "a.txt=alpha b.txt=!encrypted prose.txt=<prose> !encrypted")
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"LZMA", "LZMA2", "Deflate64", "PPMd", "BZip2", "kinds", "data-locked", "header-locked"} {
		f.Add(membertest.Fixture(f, name+".7z"))
	}
	extracttest.Fuzz(f, membertest.WithPassword(sevenzipfile.Format(), "sesame"))
}
