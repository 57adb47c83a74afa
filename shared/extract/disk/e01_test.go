package disk_test

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"hash/adler32"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/disk"
	"custody/shared/extract/disk/disktest"
	"custody/shared/testkit/extracttest"
)

func readE01(t *testing.T, name string, segments map[string][]byte) extracttest.Result {
	t.Helper()
	in, _ := extracttest.InputAmong(t, name, segments)
	return extracttest.Read(t, disk.E01(), in)
}

// largeFiles fill three segments of the smallest size.
func largeFiles() map[string][]byte {
	return map[string][]byte{"a.txt": bytes.Repeat([]byte("alpha "), 20_000), "b.bin": noise(1, 1_200_000), "c.bin": noise(2, 1_200_000)}
}

func TestEachKindOfE01(t *testing.T) {
	// The media does not end with a whole chunk.
	volume := disktest.FAT(t, 3*mebibyte+5*512, disktest.Tree(t, largeFiles()))
	for _, c := range []struct {
		name, first string
		options     []string
	}{
		{name: "stored", first: "disk.E01", options: []string{"-c", "none"}},
		{name: "with a SHA-1", first: "disk.E01", options: []string{"-c", "fast", "-d", "sha1"}},
		{name: "large chunks", first: "disk.E01", options: []string{"-c", "fast", "-b", "512"}},
		{name: "EnCase 1", first: "disk.E01", options: []string{"-c", "fast", "-f", "encase1"}},
		{name: "EnCase 5", first: "disk.E01", options: []string{"-c", "fast", "-f", "encase5"}},
		{name: "FTK", first: "disk.E01", options: []string{"-c", "fast", "-f", "ftk"}},
		{name: "SMART", first: "disk.s01", options: []string{"-c", "fast", "-f", "smart"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			segments := disktest.E01(t, volume, append(c.options, "-S", "1MiB")...)
			in, folder := extracttest.InputAmong(t, c.first, segments)
			got := extracttest.Read(t, disk.E01(), in)
			expectFiles(t, got, digests{}.add("", largeFiles()))
			if len(segments) < 3 || len(folder.Joined) != len(segments)-1 {
				t.Errorf("of %d segments it joined %q", len(segments), folder.Joined)
			}
			if want := fmt.Sprintf("the MD5 that the imager stored, %x", md5.Sum(disktest.Read(t, volume))); !strings.Contains(got.Text, want) {
				t.Errorf("its text is %q", got.Text)
			}
		})
	}
}

// The media is several times what is decoded ahead, and mostly blank. One file is in pieces on both sides of another.
func TestAnE01ThatIsReadOutOfOrder(t *testing.T) {
	files := map[string][]byte{"a.bin": noise(1, 100_000), "b.bin": noise(2, 6*mebibyte), "c.bin": make([]byte, 2*mebibyte)}
	volume := disktest.FAT(t, 16*mebibyte, disktest.Tree(t, files))
	files["a.bin"] = noise(3, 2*mebibyte)
	disktest.Run(t, "", "mcopy", "-o", "-i", volume, disktest.Write(t, files["a.bin"]), "::a.bin")
	media := disktest.Read(t, volume)
	if bytes.Contains(media, files["a.bin"]) {
		t.Fatal("the file is in one piece")
	}
	got := readE01(t, "disk.E01", disktest.E01(t, volume, "-c", "fast"))
	expectFiles(t, got, digests{}.add("", files))
	if want := fmt.Sprintf("the MD5 that the imager stored, %x", md5.Sum(media)); !strings.Contains(got.Text, want) {
		t.Errorf("its text is %q", got.Text)
	}
}

const descriptorSize = 76

// section returns the offset of a segment's first section of a kind.
func section(segment []byte, kind string) int {
	return bytes.Index(segment, append([]byte(kind), make([]byte, 16-len(kind))...))
}

func withChecksum(p []byte) []byte { return binary.LittleEndian.AppendUint32(p, adler32.Checksum(p)) }

// withUnreadSector puts an "error2" section before the end of a last segment.
func withUnreadSector(segment []byte, sector int) []byte {
	at := section(segment, "done")
	entry := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, uint32(sector)), 1)
	body := slices.Concat(withChecksum(append([]byte{1}, make([]byte, 515)...)), withChecksum(entry))
	descriptor := make([]byte, descriptorSize-4)
	copy(descriptor, "error2")
	binary.LittleEndian.PutUint64(descriptor[16:], uint64(at+descriptorSize+len(body)))
	return slices.Concat(segment[:at], withChecksum(descriptor), body, segment[at:])
}

// withIdentifier sets the identifier that the segments of one image share.
func withIdentifier(segment []byte, kind, identifier string) []byte {
	const identifierAt, checksumAt = 64, 1048
	segment = slices.Clone(segment)
	body := segment[section(segment, kind)+descriptorSize:]
	copy(body[identifierAt:], identifier)
	binary.LittleEndian.PutUint32(body[checksumAt:], adler32.Checksum(body[:checksumAt]))
	return segment
}

func TestDamageToAnE01(t *testing.T) {
	volume := disktest.FAT(t, 3*mebibyte, disktest.Tree(t, largeFiles()))
	media := disktest.Read(t, volume)
	sound := disktest.E01(t, volume, "-c", "fast", "-d", "sha1", "-S", "1MiB")
	md5Sum, sha1Sum := md5.Sum(media), sha1.Sum(media)
	flip := func(name string, at func(segment []byte) int) func(map[string][]byte) {
		return func(segments map[string][]byte) {
			segments[name] = slices.Clone(segments[name])
			segments[name][at(segments[name])] ^= 1
		}
	}
	find := func(p []byte) func([]byte) int {
		return func(segment []byte) int { return bytes.LastIndex(segment, p) }
	}
	within := func(kind string, offset int) func([]byte) int {
		return func(segment []byte) int { return section(segment, kind) + offset }
	}
	for _, c := range []struct {
		name   string
		edit   func(segments map[string][]byte)
		detail string
		whole  []string
	}{
		{
			name: "a damaged stored chunk", edit: flip("disk.E01", find(largeFiles()["b.bin"][500_000:][:16])),
			detail: "damaged chunks: 1 of 96", whole: []string{"a.txt", "c.bin"},
		},
		{
			name: "a damaged compressed chunk with no file in it", edit: flip("disk.E03", within("table", -2)),
			detail: "damaged chunks: 1 of 96", whole: []string{"a.txt", "b.bin", "c.bin"},
		},
		{
			name: "a wrong MD5", edit: flip("disk.E03", find(md5Sum[:])),
			detail: fmt.Sprintf("The media has the MD5 %x, and the imager stored", md5Sum), whole: []string{"a.txt", "b.bin", "c.bin"},
		},
		{
			name: "a wrong SHA-1", edit: flip("disk.E03", find(sha1Sum[:])),
			detail: fmt.Sprintf("The media has the SHA-1 %x, and the imager stored", sha1Sum), whole: []string{"a.txt", "b.bin", "c.bin"},
		},
		{
			name: "the last segment absent", edit: func(segments map[string][]byte) { delete(segments, "disk.E03") },
			detail: `"disk.E03" of this multi-volume set is absent`, whole: []string{"a.txt", "b.bin"},
		},
		{
			name: "a middle segment absent", edit: func(segments map[string][]byte) { delete(segments, "disk.E02") },
			detail: `"disk.E02" of this multi-volume set is absent`, whole: []string{"a.txt"},
		},
		{
			name: "a segment under another's name", edit: func(segments map[string][]byte) { segments["disk.E02"] = segments["disk.E03"] },
			detail: `"disk.E02" is not segment 2`, whole: []string{"a.txt"},
		},
		{
			name: "a segment of another image",
			edit: func(segments map[string][]byte) {
				segments["disk.E01"] = withIdentifier(segments["disk.E01"], "volume", "one image")
				segments["disk.E02"] = withIdentifier(segments["disk.E02"], "data", "another")
			},
			detail: `"disk.E02" belongs to another image`, whole: []string{"a.txt"},
		},
		{
			name: "a segment cut short", edit: func(segments map[string][]byte) { segments["disk.E03"] = segments["disk.E03"][:5000] },
			detail: `"disk.E03" is damaged or cut short`, whole: []string{"a.txt", "b.bin"},
		},
		{
			name: "a sector that the imager could not read",
			edit: func(segments map[string][]byte) {
				segments["disk.E03"] = withUnreadSector(segments["disk.E03"], bytes.Index(media, []byte("alpha"))/512)
			},
			detail: "The imager could not read some sectors", whole: []string{"b.bin", "c.bin"},
		},
		{
			name: "a table's header, which has a copy", edit: flip("disk.E01", within("table", descriptorSize)),
			whole: []string{"a.txt", "b.bin", "c.bin"},
		},
		{
			name: "a table's entry, which has a copy", edit: flip("disk.E01", within("table", descriptorSize+24)),
			whole: []string{"a.txt", "b.bin", "c.bin"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			segments := maps.Clone(sound)
			c.edit(segments)
			got := readE01(t, "disk.E01", segments)
			if c.detail == "" {
				expectFiles(t, got, digests{}.add("", largeFiles()))
				return
			}
			expectFault(t, got, evidence.Partial, c.detail)
			if whole := slices.Sorted(maps.Keys(wholeFiles(got))); !slices.Equal(whole, c.whole) || len(got.Children) != 3 {
				t.Errorf("of %q, these are whole: %q", got.ChildPaths(), whole)
			}

			in, _ := extracttest.InputAmong(t, "disk.E01", segments)
			if resumed := extracttest.Read(t, skippingChildren(disk.E01()), in); resumed.Detail != got.Detail {
				t.Errorf("resumed after its last file, it gives %q", resumed.Detail)
			}
		})
	}
	t.Run("a later segment by itself", func(t *testing.T) {
		expectFault(t, readE01(t, "disk.E02", sound), evidence.Corrupt, `has not been read with "disk.E01"`)
	})
	t.Run("inside another file", func(t *testing.T) {
		got := extracttest.Read(t, disk.E01(), extracttest.Input(t, "disk.E01", sound["disk.E01"]))
		expectFault(t, got, evidence.Partial, "Save the whole set to one folder")
	})
	t.Run("too large for its lane", func(t *testing.T) {
		in, _ := extracttest.InputAmong(t, "disk.E01", sound)
		in.Weigh = func(size int64) error { return evidence.Limit.Faultf("It weighs %d.", size) }
		expectFault(t, extracttest.Read(t, disk.E01(), in), evidence.Limit, "It weighs 3145728.")
	})
}

// skippingChildren is a format whose children are all stored already.
func skippingChildren(format extract.Format) extract.Format {
	read := format.Read
	format.Read = func(in *extract.Input, out extract.Output) error { return read(in, skipper{out}) }
	return format
}

type skipper struct{ extract.Output }

func (skipper) Child(extract.Child, func(io.Writer) error) error { return nil }
