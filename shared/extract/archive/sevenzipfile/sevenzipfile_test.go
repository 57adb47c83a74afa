package sevenzipfile_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract/archive/internal/member/membertest"
	"custody/shared/extract/archive/sevenzipfile"
	"custody/shared/testkit/extracttest"
)

func read(t *testing.T, data []byte, passwords ...string) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, sevenzipfile.Format(), extracttest.Input(t, "test", data, passwords...))
}

var all = membertest.Want{Files: []membertest.File{
	{Path: "a.txt", Data: "alpha"},
	{Path: "b.txt", Data: "bravo"},
	{Path: "prose.txt", Data: membertest.Prose()},
}}

func TestMethods(t *testing.T) {
	for _, method := range []string{"LZMA", "LZMA2", "Deflate64", "PPMd", "BZip2", "Copy"} {
		t.Run(method, func(t *testing.T) {
			data := membertest.Fixture(t, method+".7z")
			membertest.Expect(t, read(t, data), all)
			resumed := extracttest.Read(t, membertest.Resumed(sevenzipfile.Format(), 1), extracttest.Input(t, "test", data))
			membertest.Expect(t, resumed, membertest.Want{Files: []membertest.File{
				{Path: "b.txt", Data: "bravo"},
				{Path: "prose.txt", Data: membertest.Prose()},
			}})
		})
	}
}

func TestStructure(t *testing.T) {
	stored := membertest.Fixture(t, "Copy.7z")
	solid := membertest.Fixture(t, "LZMA2.7z")
	const signature = "7z\xbc\xaf\x27\x1c\x00\x04"
	empty := append(binary.LittleEndian.AppendUint32([]byte(signature), crc32.ChecksumIEEE(make([]byte, 20))), make([]byte, 20)...)
	for name, c := range map[string]struct {
		data []byte
		want membertest.Want
	}{
		"folder and link": {
			data: membertest.Fixture(t, "kinds.7z"),
			want: membertest.Want{Files: []membertest.File{
				{Path: "folder/empty"},
				{Path: "link", Exception: evidence.NotAFile},
			}},
		},
		"no members": {
			data: empty,
			want: membertest.Want{Exception: evidence.Empty},
		},
		"self-extracting": {
			data: slices.Concat([]byte("MZ stub "+signature), solid),
			want: all,
		},
		"bad checksum": {
			data: bytes.Replace(stored, []byte("alpha"), []byte("alpho"), 1),
			want: membertest.Want{Files: []membertest.File{
				{Path: "a.txt", Data: "alpho", Exception: evidence.Corrupt},
				{Path: "b.txt", Data: "bravo"},
				{Path: "prose.txt", Data: membertest.Prose()},
			}},
		},
		"bad solid block": {
			data: slices.Concat(solid[:32], []byte{0x7f}, solid[33:]),
			want: membertest.Want{Files: []membertest.File{
				{Path: "a.txt", Exception: evidence.Corrupt},
				{Path: "b.txt", Exception: evidence.Corrupt},
				{Path: "prose.txt", Exception: evidence.Corrupt},
			}},
		},
		"bad header": {
			data: slices.Concat(solid[:len(solid)-1], []byte{0x7f}),
			want: membertest.Want{Exception: evidence.Corrupt},
		},
		"cut short": {
			data: solid[:100],
			want: membertest.Want{Exception: evidence.Corrupt},
		},
	} {
		t.Run(name, func(t *testing.T) { membertest.Expect(t, read(t, c.data), c.want) })
	}
}

func TestPasswords(t *testing.T) {
	for name, locked := range map[string]membertest.Want{
		"data-locked.7z": membertest.Want{Exception: evidence.Encrypted, Files: []membertest.File{
			{Path: "a.txt", Exception: evidence.Encrypted},
			{Path: "b.txt", Exception: evidence.Encrypted},
		}},
		"stored-locked.7z": membertest.Want{Exception: evidence.Encrypted, Files: []membertest.File{
			{Path: "a.txt", Exception: evidence.Encrypted},
			{Path: "b.txt", Exception: evidence.Encrypted},
		}},
		"header-locked.7z": membertest.Want{Exception: evidence.Encrypted},
	} {
		t.Run(name, func(t *testing.T) {
			data := membertest.Fixture(t, name)
			membertest.Expect(t, read(t, data), locked)
			membertest.Expect(t, read(t, data, "wrong"), locked)
			membertest.Expect(t, read(t, data, "wrong", "sesame"), membertest.Want{Files: []membertest.File{
				{Path: "a.txt", Data: "alpha"},
				{Path: "b.txt", Data: "bravo"},
			}})
		})
	}
	mixed := membertest.Fixture(t, "mixed.7z")
	membertest.Expect(t, read(t, mixed, "other", "sesame"), all)
	membertest.Expect(t, read(t, mixed, "other"), membertest.Want{Exception: evidence.Encrypted, Files: []membertest.File{
		{Path: "a.txt", Data: "alpha"},
		{Path: "b.txt", Exception: evidence.Encrypted},
		{Path: "prose.txt", Data: membertest.Prose()},
	}})
}

func TestPasswordProtectionIsRecordedEvenWhenOpened(t *testing.T) {
	for name, want := range map[string]bool{"Copy.7z": false, "data-locked.7z": true, "header-locked.7z": true} {
		if got := read(t, membertest.Fixture(t, name), "sesame").Metadata.PasswordProtected; got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

// unfinished returns an archive whose writer never filled in the start header.
func unfinished(archive []byte) []byte {
	return slices.Concat(archive[:8], make([]byte, 24), archive[32:])
}

// withProperties returns an archive of one stored file, whose header starts with these archive properties.
func withProperties(properties string) []byte {
	const data = "alpha"
	const packInfo, coders = "\x06\x00\x01\x09\x05\x00", "\x07\x0B\x01\x00\x01\x01\x00\x0C\x05\x00"
	const names, created = "\x11\x05\x00a\x00\x00\x00", "\x12\x0A\x01\x00\x00\x80\x3E\xD5\xDE\xB1\x9D\x01"
	header := []byte("\x01\x02" + properties + "\x00\x04" + packInfo + coders + "\x08\x00\x00\x05\x01" + names + created + "\x00\x00")
	start := binary.LittleEndian.AppendUint64(nil, uint64(len(data)))
	start = binary.LittleEndian.AppendUint64(start, uint64(len(header)))
	start = binary.LittleEndian.AppendUint32(start, crc32.ChecksumIEEE(header))
	signature := binary.LittleEndian.AppendUint32([]byte("7z\xbc\xaf\x27\x1c\x00\x04"), crc32.ChecksumIEEE(start))
	return slices.Concat(signature, start, []byte(data), header)
}

func TestArchivesThatOnlySevenZipOpened(t *testing.T) {
	one := membertest.Want{Files: []membertest.File{{Path: "a", Data: "alpha"}}}
	solid := membertest.Fixture(t, "LZMA2.7z")
	cases := []struct {
		name string
		data []byte
		want membertest.Want
	}{
		{name: "no start header", data: unfinished(solid), want: all},
		{name: "no start header, and cut short", data: unfinished(solid[:len(solid)-9]), want: membertest.Want{Exception: evidence.Corrupt}},
		{name: "archive properties", data: withProperties("\x19\x02ab" + "\xC0\x34\x12\x80\x90" + strings.Repeat("x", 0x90)), want: one},
		{name: "a property longer than the header", data: withProperties("\x19\x7F"), want: membertest.Want{Exception: evidence.Corrupt}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { membertest.Expect(t, read(t, c.data), c.want) })
	}
}

func TestCreationTime(t *testing.T) {
	if got := read(t, withProperties("")).Children[0].Created; !got.Equal(time.Unix(0, 0)) {
		t.Errorf("got %v", got)
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"LZMA", "LZMA2", "Deflate64", "PPMd", "BZip2", "kinds", "data-locked", "header-locked"} {
		f.Add(membertest.Fixture(f, name+".7z"))
	}
	f.Add(unfinished(membertest.Fixture(f, "LZMA2.7z")))
	f.Add(withProperties("\x19\x02ab"))
	extracttest.Fuzz(f, membertest.WithPassword(sevenzipfile.Format(), "sesame"))
}
