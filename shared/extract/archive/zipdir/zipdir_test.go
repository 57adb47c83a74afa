package zipdir_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract/archive/zipdir"
	"custody/shared/testkit/extracttest"
)

type file struct {
	name, content string
	extra         []byte
}

// build returns an archive's members, and each one's header in the directory.
func build(t testing.TB, files ...file) (members []byte, directory [][]byte) {
	t.Helper()
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, f := range files {
		member, err := w.CreateHeader(&zip.FileHeader{Name: f.name, Extra: f.extra})
		if err == nil {
			_, err = io.WriteString(member, f.content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	const endSize, directoryOffset, signature = 22, 16, "PK\x01\x02"
	end := data.Len() - endSize
	start := binary.LittleEndian.Uint32(data.Bytes()[end+directoryOffset:])
	for _, header := range bytes.Split(data.Bytes()[start:end], []byte(signature))[1:] {
		directory = append(directory, append([]byte(signature), header...))
	}
	return data.Bytes()[:start], directory
}

// assemble returns an archive whose directory is consistent, and lists only these headers.
func assemble(members []byte, listed ...[]byte) []byte {
	directory := slices.Concat(listed...)
	end := []byte("PK\x05\x06\x00\x00\x00\x00")
	end = binary.LittleEndian.AppendUint16(end, uint16(len(listed)))
	end = binary.LittleEndian.AppendUint16(end, uint16(len(listed)))
	end = binary.LittleEndian.AppendUint32(end, uint32(len(directory)))
	end = binary.LittleEndian.AppendUint32(end, uint32(len(members)))
	return slices.Concat(members, directory, end, []byte{0, 0})
}

func open(t testing.TB, data []byte) *zipdir.Archive {
	t.Helper()
	archive, err := zipdir.Open(extracttest.Input(t, "test", data))
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func TestMembersThatTheDirectoryLeavesOut(t *testing.T) {
	members, directory := build(t, file{name: "a", content: "aaa"}, file{name: "b", content: "bbb"}, file{name: "c", content: "ccc"})
	cases := []struct {
		name    string
		listed  []int
		want    []string
		damaged bool
	}{
		{name: "none", listed: []int{0, 1, 2}, want: []string{"a", "b", "c"}},
		{name: "none, in another order", listed: []int{2, 0, 1}, want: []string{"c", "a", "b"}},
		{name: "the first", listed: []int{1, 2}, want: []string{"b", "c", "a"}, damaged: true},
		{name: "one in the middle", listed: []int{0, 2}, want: []string{"a", "c", "b"}, damaged: true},
		{name: "one in the middle, in another order", listed: []int{2, 0}, want: []string{"c", "a", "b"}, damaged: true},
		{name: "the last two", listed: []int{0}, want: []string{"a", "b", "c"}, damaged: true},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var listed [][]byte
			for _, i := range c.listed {
				listed = append(listed, directory[i])
			}
			archive := open(t, assemble(members, listed...))
			var names []string
			for m := range archive.Members() {
				var content strings.Builder
				if _, err := m.WriteTo(&content); err != nil || content.String() != strings.Repeat(m.Name, 3) || m.Index != int64(len(names)) {
					t.Errorf("member %d, %s, holds %q (%v)", m.Index, m.Name, content.String(), err)
				}
				names = append(names, m.Name)
			}
			if !slices.Equal(names, c.want) || (archive.Damage() != nil) != c.damaged {
				t.Errorf("got %q, with the damage %v", names, archive.Damage())
			}
		})
	}
}

// A long extra field hides where a member's bytes end, and those may hold a header.
func TestAStoredArchiveIsNotTakenForAnUnlistedMember(t *testing.T) {
	inner, innerDirectory := build(t, file{name: "inner", content: "x"})
	padding := append([]byte("\xFE\xCA\xF4\x01"), make([]byte, 500)...)
	members, directory := build(t,
		file{name: "a.zip", content: string(assemble(inner, innerDirectory...)), extra: padding},
		file{name: "b.zip", content: string(assemble(inner, innerDirectory...)), extra: padding})
	archive := open(t, assemble(members, directory...))
	if got := slices.Collect(archive.Members()); len(got) != 2 || archive.Damage() != nil {
		t.Errorf("got %d members, with the damage %v", len(got), archive.Damage())
	}
}

func TestTimes(t *testing.T) {
	modified := time.Date(2020, 3, 4, 5, 6, 7, 0, time.UTC)
	accessed := modified.Add(time.Hour)
	created := modified.Add(-time.Hour)
	ntfs := []byte("\x0A\x00\x20\x00\x00\x00\x00\x00\x01\x00\x18\x00")
	unix := []byte("UT\x0D\x00\x07")
	for _, each := range []time.Time{modified, accessed, created} {
		ntfs = binary.LittleEndian.AppendUint64(ntfs, uint64(each.Unix()+11_644_473_600)*10_000_000)
		unix = binary.LittleEndian.AppendUint32(unix, uint32(each.Unix()))
	}
	cases := []struct {
		name           string
		local, central []byte
	}{
		{name: "NTFS", central: ntfs},
		{name: "Info-ZIP", local: unix, central: append([]byte("UT\x05\x00"), unix[4:9]...)},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			members, _ := build(t, file{name: "a", extra: c.local})
			_, directory := build(t, file{name: "a", extra: c.central})
			m := slices.Collect(open(t, assemble(members, directory...)).Members())[0]
			if gotCreated, gotAccessed := m.Times(); !m.Modified.Equal(modified) || !gotCreated.Equal(created) || !gotAccessed.Equal(accessed) {
				t.Errorf("created %v, modified %v, accessed %v", gotCreated, m.Modified, gotAccessed)
			}
		})
	}
}

func TestAFileThatOnlyEndsInAnArchiveIsNone(t *testing.T) {
	members, directory := build(t, file{name: "a"})
	data := append([]byte("%PDF-1.4 "), assemble(members, directory...)...)
	if _, err := zipdir.Open(extracttest.Input(t, "a.pdf", data)); evidence.FaultOf(err) == nil {
		t.Errorf("as a PDF, got %v", err)
	}
	if _, err := zipdir.Open(extracttest.Input(t, "a.zip", data)); err != nil {
		t.Errorf("as a ZIP, got %v", err)
	}
}

func FuzzMembers(f *testing.F) {
	members, directory := build(f, file{name: "a", extra: []byte("UT\x05\x00\x07abcd")}, file{name: "b", content: "bbb"}, file{name: "c"})
	f.Add(assemble(members, directory[2], directory[0]))
	f.Fuzz(func(t *testing.T, data []byte) {
		archive, err := zipdir.Open(extracttest.Input(t, "fuzz", data))
		if err != nil {
			return
		}
		var count int64
		for m := range archive.Members() {
			m.Times()
			if m.Index != count {
				t.Fatalf("member %d has the index %d", count, m.Index)
			}
			count++
		}
	})
}
