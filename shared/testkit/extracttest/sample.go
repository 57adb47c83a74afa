package extracttest

import (
	"testing"

	"cmp"
	"strconv"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// A Sample is a small file and what must come out of it.
type Sample struct {
	// Name names the subtest. Without one, the sample goes by its place in the table.
	Name       string
	Data, Text string
	// Children is the bytes of all of them, end to end.
	Children  string
	Exception evidence.Exception
}

// Samples are a text format's table of tests and the seeds of its fuzz target.
type Samples []Sample

// Check reads each sample.
func (all Samples) Check(t *testing.T, format extract.Format) {
	t.Helper()
	for i, want := range all {
		t.Run(cmp.Or(want.Name, strconv.Itoa(i)), func(t *testing.T) {
			result := Read(t, format, Input(t, "file", []byte(want.Data)))
			got := Sample{Name: want.Name, Data: want.Data, Text: result.Text, Exception: result.Exception}
			for _, child := range result.Children {
				got.Children += string(child.Data)
			}
			if got != want {
				t.Errorf("got %q\nwant %q", got, want)
			}
		})
	}
}

// Fuzz is the function of that name, with the samples for seeds.
func (all Samples) Fuzz(f *testing.F, format extract.Format) {
	for _, sample := range all {
		f.Add([]byte(sample.Data))
	}
	Fuzz(f, format)
}

// Declines fails the test if format claims any of the files.
func Declines(t *testing.T, format extract.Format, files ...string) {
	t.Helper()
	for _, data := range files {
		if typ, ok := format.Sniff(Input(t, "file", []byte(data))); ok {
			t.Errorf("%q is taken for %s", data, typ.MediaType)
		}
	}
}
