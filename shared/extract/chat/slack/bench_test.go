package slack_test

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/chat/rsmf"
	"custody/shared/extract/chat/slack"
	"custody/shared/testkit/extracttest"
	"custody/shared/testkit/usage"
)

const million = 1_000_000

// BenchmarkMillionMessages reads an export and then each of its days. One channel is the worst case for sorting.
func BenchmarkMillionMessages(b *testing.B) {
	for _, size := range []struct{ channels, perDay int }{{1, 5000}, {100, 50}} {
		b.Run(fmt.Sprintf("channels=%d", size.channels), func(b *testing.B) {
			in := writeExport(b, size.channels, size.perDay)
			peak := usage.WatchHeap()
			for b.Loop() {
				out := &dayReader{b: b, format: rsmf.Format()}
				if err := slack.Format().Read(in, out); err != nil || out.events != million {
					b.Fatalf("read %d events: %v", out.events, err)
				}
			}
			b.ReportMetric(float64(peak())/1e6, "peak-heap-MB")
		})
	}
}

func writeExport(b *testing.B, channelCount, perDay int) *extract.Input {
	file, err := os.Create(filepath.Join(b.TempDir(), "export.zip"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { file.Close() })
	archive := zip.NewWriter(file)
	// The archive keeps its first error for Close.
	list, _ := archive.Create("users.json")
	fmt.Fprint(list, users)
	for n := range million / perDay {
		start := noon + n/channelCount*86400
		member, _ := archive.Create(fmt.Sprintf("c%d/%s.json", n%channelCount, time.Unix(int64(start), 0).UTC().Format(time.DateOnly)))
		w := bufio.NewWriter(member)
		separator := "["
		for i := range perDay {
			fmt.Fprint(w, separator, message(start+i, fmt.Sprintf("<@U2> here are the figures for order %d, which we agreed on the call", n*perDay+i)))
			separator = ","
		}
		fmt.Fprint(w, "]")
		_ = w.Flush()
	}
	closed := archive.Close()
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil || closed != nil {
		b.Fatal(errors.Join(closed, err))
	}
	in, err := extract.NewInput(file, size, "export.zip")
	if err != nil {
		b.Fatal(err)
	}
	return in
}

// A dayReader is an extract.Output that reads each day and keeps only its count.
type dayReader struct {
	bytes.Buffer
	b      *testing.B
	format extract.Format
	meta   evidence.Metadata
	events int64
}

func (r *dayReader) Meta() *evidence.Metadata { return &r.meta }

func (r *dayReader) Child(child extract.Child, write func(io.Writer) error) error {
	var data bytes.Buffer
	if err := write(&data); err != nil || !child.Rendition {
		return err
	}
	r.events += extracttest.Read(r.b, r.format, extracttest.Input(r.b, child.Path, data.Bytes())).Metadata.ChatEvents
	return nil
}
