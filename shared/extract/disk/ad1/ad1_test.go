package ad1_test

import (
	"bytes"
	"compress/zlib"
	"crypto/md5"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"custody/shared/evidence"
	"custody/shared/extract/disk/ad1"
	"custody/shared/testkit/extracttest"
)

// No free program writes AD1, so the fixtures copy the layout of FTK Imager's files.
type item struct {
	name, content string
	children      []item
}

const chunkSize = 64

type builder struct{ image []byte }

func (b *builder) add(values ...any) (at int) {
	at = len(b.image)
	for _, value := range values {
		b.image, _ = binary.Append(b.image, binary.LittleEndian, value)
	}
	return at
}

// point makes the address at an offset lead to whatever is added next.
func (b *builder) point(at int) { binary.LittleEndian.PutUint64(b.image[at:], uint64(len(b.image))) }

func (b *builder) items(link int, items []item) {
	const childAt, metadataAt, dataAt, folderType = 8, 16, 24, 5
	for _, it := range items {
		b.point(link)
		kind := uint32(0)
		if it.children != nil {
			kind = folderType
		}
		link = b.add([4]uint64{}, uint64(len(it.content)), kind, uint32(len(it.name)), []byte(it.name), uint64(0))
		if it.content != "" {
			b.point(link + dataAt)
			b.data([]byte(it.content))
		}
		next := link + metadataAt
		for _, property := range []struct {
			key  uint32
			text string
		}{
			{7, "20210304T050609"}, {8, "20200102T030405.250000"}, {9, "20210304T050608"},
			{0x5001, fmt.Sprintf("%x", md5.Sum([]byte(it.content)))}, {0x5002, fmt.Sprintf("%x", sha1.Sum([]byte(it.content)))},
		} {
			b.point(next)
			next = b.add(uint64(0), uint32(1), property.key, uint32(len(property.text)), []byte(property.text))
		}
		b.items(link+childAt, it.children)
	}
}

func (b *builder) data(content []byte) {
	chunks := slices.Collect(slices.Chunk(content, chunkSize))
	table := b.add(uint64(len(chunks)), make([]uint64, len(chunks)+1)) + 8
	for i, chunk := range chunks {
		b.point(table + 8*i)
		var packed bytes.Buffer
		w, _ := zlib.NewWriterLevel(&packed, zlib.NoCompression)
		_, _ = w.Write(chunk)
		w.Close()
		b.add(packed.Bytes())
	}
	b.point(table + 8*len(chunks))
}

func image(items ...item) []byte {
	const firstItemAt = 36
	b := new(builder)
	b.add([]byte("ADLOGICALIMAGE\x00\x00"), [3]uint32{4, 1, chunkSize}, [3]uint64{})
	b.items(firstItemAt, items)
	return b.image
}

func segments(image []byte, count int) map[string][]byte {
	files := map[string][]byte{}
	for i, piece := range slices.Collect(slices.Chunk(image, (len(image)+count-1)/count)) {
		b := new(builder)
		b.add([]byte("ADSEGMENTEDFILE\x00"), [4]uint32{1, 2, uint32(i + 1), uint32(count)}, [480]byte{}, piece)
		files[fmt.Sprint("laptop.ad", i+1)] = b.image
	}
	return files
}

var long = strings.Repeat("0123456789", 300)

func sample() []byte {
	return image(
		item{name: "Müller", children: []item{{name: "a.txt", content: "alpha"}, {name: "empty"}, {name: "long.txt", content: long}}},
		item{name: "z.txt", content: "zulu"},
	)
}

func read(t *testing.T, name string, files map[string][]byte) (extracttest.Result, []string) {
	in, folder := extracttest.InputAmong(t, name, files)
	got := extracttest.Read(t, ad1.Format(), in)
	return got, folder.Joined
}

// outcomes gives each child's content, or else its exception.
func outcomes(result extracttest.Result) map[string]string {
	found := map[string]string{}
	for _, child := range result.Children {
		found[child.Path] = string(child.Data)
		if child.Exception != "" {
			found[child.Path] = string(child.Exception)
		}
	}
	return found
}

func sound() map[string]string {
	return map[string]string{"Müller/a.txt": "alpha", "Müller/empty": "", "Müller/long.txt": long, "z.txt": "zulu"}
}

func TestFilesKeepTheirPathsAndTimes(t *testing.T) {
	for _, count := range []int{1, 4} {
		got, joined := read(t, "laptop.ad1", segments(sample(), count))
		if diff := cmp.Diff(sound(), outcomes(got)); diff != "" || got.Exception != "" || len(joined) != count-1 {
			t.Fatalf("%d segments gave %q and joined %q:\n%s", count, got.Detail, joined, diff)
		}
		first := got.Children[0]
		if first.Created.Format(time.StampMilli) != "Jan  2 03:04:05.250" || first.Modified.Second() != 8 || first.Accessed.Second() != 9 {
			t.Errorf("the times are %+v", first.Child)
		}
	}
}

func TestADamagedFileCostsOnlyItself(t *testing.T) {
	for name, text := range map[string]string{
		"a damaged chunk": "alpha",
		"a wrong MD5":     fmt.Sprintf("%x", md5.Sum([]byte("alpha"))),
		"a wrong SHA-1":   fmt.Sprintf("%x", sha1.Sum([]byte("alpha"))),
	} {
		t.Run(name, func(t *testing.T) {
			data := sample()
			data[bytes.Index(data, []byte(text))] ^= 1
			got, _ := read(t, "laptop.ad1", segments(data, 1))
			want := sound()
			want["Müller/a.txt"] = string(evidence.Corrupt)
			if diff := cmp.Diff(want, outcomes(got)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestDamageToTheImage(t *testing.T) {
	without := segments(sample(), 4)
	delete(without, "laptop.ad3")
	swapped := segments(sample(), 4)
	swapped["laptop.ad3"] = swapped["laptop.ad2"]
	cut := segments(sample(), 4)
	cut["laptop.ad3"] = cut["laptop.ad3"][:600]
	looped := sample()
	const firstItem = 52
	binary.LittleEndian.PutUint64(looped[firstItem:], firstItem)
	for _, c := range []struct {
		name, first, detail string
		files               map[string][]byte
		children            int
	}{
		{name: "a segment absent", first: "laptop.ad1", files: without, detail: `"laptop.ad3" of this multi-volume set is absent`, children: 4},
		{name: "a segment under another's name", first: "laptop.ad1", files: swapped, detail: `"laptop.ad3" is not segment 3`, children: 4},
		{name: "a segment cut short", first: "laptop.ad1", files: cut, detail: `"laptop.ad3" is not as long as the first`, children: 4},
		{name: "a later segment by itself", first: "laptop.ad2", files: without, detail: `has not been read with "laptop.ad1"`},
		{name: "cut short", first: "laptop.ad1", files: segments(sample()[:2000], 1), detail: "damaged or cut short", children: 3},
		{name: "a loop", first: "laptop.ad1", files: segments(looped, 1), detail: "damaged or cut short", children: 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, _ := read(t, c.first, c.files)
			if got.Exception != evidence.Corrupt || !strings.Contains(got.Detail, c.detail) || len(got.Children) != c.children {
				t.Errorf("got %q, with %q", got.Detail, got.ChildPaths())
			}
		})
	}
}

func FuzzAD1(f *testing.F) {
	small := image(item{name: "folder", children: []item{{name: "a", content: long[:100]}}}, item{name: "empty"})
	extracttest.FuzzSets(f,
		extracttest.Set{Format: ad1.Format(), First: "laptop.ad1", Files: segments(small, 1)},
		extracttest.Set{Format: ad1.Format(), First: "laptop.ad1", Files: segments(small, 3)})
}
