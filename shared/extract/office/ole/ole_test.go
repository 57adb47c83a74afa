package ole_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract/office/ole"
	"custody/shared/testkit/extracttest"
	"custody/shared/testkit/testprog"
)

func pattern(size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(i ^ i>>8 ^ i>>16)
	}
	return data
}

func open(t testing.TB, data []byte) *ole.File {
	t.Helper()
	file, err := ole.New(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// The sizes cross the mini sector, the mini stream's cutoff and the header's DIFAT.
func everySize() map[string][]byte {
	streams := map[string][]byte{}
	for _, size := range []int{0, 1, 64, 65, 4095, 4096, 4097, 8 << 20} {
		streams[fmt.Sprintf("Outer/s%d", size)] = pattern(size)
	}
	return streams
}

func TestWrittenStorageReadsBack(t *testing.T) {
	streams := everySize()
	var inner bytes.Buffer
	if err := ole.Write(&inner, open(t, ole.Build(streams)).Root.Child("OUTER")); err != nil {
		t.Fatal(err)
	}
	file := open(t, inner.Bytes())
	for path, want := range streams {
		if e := file.Root.Child(filepath.Base(path)); !e.IsStream() || !bytes.Equal(e.Bytes(1<<30), want) {
			t.Errorf("%s differs", path)
		}
	}
	if err := file.Damage(); err != nil {
		t.Error(err)
	}
}

func TestSevenZipReadsWhatWeWrite(t *testing.T) {
	program, dir, streams := testprog.Path(t, "7z"), t.TempDir(), everySize()
	name := filepath.Join(dir, "file.ole")
	if err := os.WriteFile(name, ole.Build(streams), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.CommandContext(t.Context(), program, "x", "-o"+dir, name).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for path, want := range streams {
		if got, err := os.ReadFile(filepath.Join(dir, path)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s differs (%v)", path, err)
		}
	}
}

func TestTruncatedFileGivesWhatIsLeft(t *testing.T) {
	data := ole.Build(map[string][]byte{"a": []byte("small"), "big": pattern(10240)})
	file := open(t, data[:len(data)-1000])
	big := file.Root.Child("big")
	if !bytes.Equal(big.Bytes(1<<20), pattern(9240)) || big.Size != 10240 {
		t.Errorf("got %d of %d bytes", big.Open().Size(), big.Size)
	}
	if file.Damage() == nil || big.Damage() == nil || file.Root.Child("a").Damage() != nil {
		t.Error("the damage is not reported where it lies")
	}
}

func TestLoopInAChainIsDamage(t *testing.T) {
	data := ole.Build(map[string][]byte{"big": pattern(10240)})
	binary.LittleEndian.PutUint32(data[512+4*5:], 3)
	if file := open(t, data); file.Damage() == nil || file.Root.Child("big").Open().Size() != 4*512 {
		t.Errorf("got %d bytes and %v", file.Root.Child("big").Open().Size(), file.Damage())
	}
}

func numbers(values ...uint32) string {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return string(data)
}

func packaged(label, content string) []byte {
	body := "\x02\x00" + label + "\x00C:\\icon\x00\x00\x00\x03\x00" + numbers(11) + "C:\\t\\x.tmp\x00" +
		numbers(uint32(len(content))) + content
	return []byte(numbers(uint32(len(body))) + body)
}

func TestWrappersGiveTheirFile(t *testing.T) {
	cut := packaged("cut.txt", "minutes")
	for _, test := range []struct {
		stream, data, name, content string
		exception                   evidence.Exception
	}{
		{"\x01Ole10Native", string(packaged("notes.txt", "minutes")), "notes.txt", "minutes", ""},
		{"\x01Ole10Native", string(packaged("?.t", "x")) + numbers(0, 3) + "\x16\x04.\x00t\x00", "Ж.t", "x", ""},
		{"\x01Ole10Native", string(cut[:len(cut)-4]), "cut.txt", "min", evidence.Corrupt},
		{"\x01Ole10Native", numbers(4) + "BMxy", "object.bmp", "BMxy", ""},
		{"Package", "PK\x03\x04zip", "object.zip", "PK\x03\x04zip", ""},
		{"CONTENTS", "%PDF-1.4", "object.pdf", "%PDF-1.4", ""},
	} {
		got := extracttest.Read(t, ole.Format(), extracttest.Input(t, "x", ole.Build(map[string][]byte{test.stream: []byte(test.data)})))
		if len(got.Children) != 1 {
			t.Fatalf("%s: %+v", test.name, got)
		}
		if c := got.Children[0]; c.Path != test.name || string(c.Data) != test.content || c.Exception != test.exception {
			t.Errorf("%s: got %+v", test.name, c)
		}
	}
}

func drawing() []byte {
	const ticks = 126227808000000000 // 2001-01-01
	summary := string(make([]byte, 44)) + numbers(48, 0, 4, 1, 40, 4, 48, 12, 60, 14, 72) +
		numbers(2, 1251, 0x1e, 4) + "\xc8\xe2\xe0\x00" + numbers(0x40, ticks&0xffffffff, ticks>>32, 3, 7)
	return ole.Build(map[string][]byte{"VisioDocument": {1}, "\x05SummaryInformation": []byte(summary)})
}

func TestOtherFilesAreTypedAndSummarised(t *testing.T) {
	got := extracttest.Read(t, ole.Format(), extracttest.Input(t, "x", drawing()))
	want := evidence.Metadata{
		Type:   evidence.Type{MediaType: "application/vnd.visio", Kind: evidence.Document},
		Author: "Ива", Created: time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	if got.Exception != evidence.Unsupported || got.Metadata != want {
		t.Errorf("got %+v", got)
	}
	if pages := ole.PageCount(ole.Root(extracttest.Input(t, "x", drawing()))); pages != 7 {
		t.Errorf("the stored page count is %d, want 7", pages)
	}
}

// customised has a company, and one property of the user's in a second set.
func customised() []byte {
	stream := numbers(0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 68, 0, 0, 0, 0, 96) +
		numbers(0, 1, 15, 16, 0x1e, 4) + "Acme" +
		numbers(0, 2, 0, 24, 2, 42, 1, 2, 6) + "Matter" + numbers(3, 1042)
	return ole.Build(map[string][]byte{"\x05DocumentSummaryInformation": []byte(stream)})
}

func TestProperties(t *testing.T) {
	var got bytes.Buffer
	err := ole.WriteProperties(&got, ole.Root(extracttest.Input(t, "x", customised())))
	if err != nil || got.String() != "Company: Acme\nMatter: 1042\n" {
		t.Errorf("got %q, %v", got.String(), err)
	}
}

func FuzzFile(f *testing.F) {
	f.Add(drawing())
	f.Add(customised())
	f.Add(ole.Build(map[string][]byte{"\x01Ole10Native": packaged("a.txt", "b"), "s/t/u": pattern(4096)}))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := ole.New(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		ole.Summarise(file.Root, &evidence.Metadata{})
		_ = ole.WriteProperties(io.Discard, file.Root)
		if inner, ok := ole.Unwrap(file.Root); ok {
			_ = inner.Copy(io.Discard)
		}
		var copied bytes.Buffer
		if err := ole.Write(&copied, file.Root); err != nil && evidence.FaultOf(err) == nil {
			t.Fatal(err)
		}
		if len(open(t, copied.Bytes()).Root.Children()) == 0 && len(file.Root.Children()) > 0 {
			t.Fatal("the copy is empty")
		}
	})
}

func TestPropertyAfterLargePreview(t *testing.T) {
	const setOffset, pidSubject, vtLPStr = 48, 3, 0x1e
	write := func(preview uint32) (string, error) {
		stream, _ := binary.Append(make([]byte, 44), binary.LittleEndian, []uint32{setOffset, 0, 1, pidSubject, 16 + preview})
		stream, _ = binary.Append(append(stream, make([]byte, preview)...), binary.LittleEndian, []uint32{vtLPStr, 6})
		var got bytes.Buffer
		file := open(t, ole.Build(map[string][]byte{"\x05SummaryInformation": append(stream, "Merger"...)}))
		err := ole.WriteProperties(&got, file.Root)
		return got.String(), err
	}
	if got, err := write(1 << 20); got != "Subject: Merger\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := write(16 << 20); evidence.FaultOf(err) == nil || evidence.FaultOf(err).Code != evidence.Limit {
		t.Errorf("past the limit: got %v", err)
	}
}
