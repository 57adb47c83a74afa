// Package extracttest runs one reader in memory, for tests and fuzz targets.
package extracttest

import (
	"bytes"
	"io"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// A Result is everything that a reader reported.
type Result struct {
	Text     string
	Metadata evidence.Metadata
	Children []Child
	// Exception and Detail come from the Fault that the reader returned.
	Exception evidence.Exception
	Detail    string
}

// WantText fails the test unless the file was read in full and gave exactly this text.
func (r Result) WantText(t testing.TB, want string) {
	t.Helper()
	if r.Exception != "" {
		t.Errorf("the file is %s: %s", r.Exception, r.Detail)
	}
	if r.Text != want {
		t.Errorf("the text is\n%q, want\n%q", r.Text, want)
	}
}

// ChildPaths lists the children in the order in which they were reported.
func (r Result) ChildPaths() (paths []string) {
	for _, child := range r.Children {
		paths = append(paths, child.Path)
	}
	return paths
}

// A Child is one reported child with its bytes.
type Child struct {
	extract.Child
	Data      []byte
	Exception evidence.Exception
}

// Input returns data as a reader's input.
func Input(t testing.TB, name string, data []byte, passwords ...string) *extract.Input {
	t.Helper()
	in, err := extract.NewInput(bytes.NewReader(data), int64(len(data)), name)
	if err != nil {
		t.Fatal(err)
	}
	in.Passwords = func() []string { return passwords }
	return in
}

// Read fails the test unless format recognises in and keeps the contract of
// extract.Format while reading it.
func Read(t testing.TB, format extract.Format, in *extract.Input) Result {
	t.Helper()
	typ, ok := format.Sniff(in)
	if !ok {
		t.Fatalf("%s does not recognise %s", format.Name, in.Name)
	}
	return read(t, format, in, typ, 1<<30)
}

// Fuzz checks that no mutation of the seeds makes format panic or break its contract.
func Fuzz(f *testing.F, format extract.Format, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) { ReadIfClaimed(t, format, Input(t, "fuzz", data)) })
}

// ReadIfClaimed is one step of Fuzz, for a target that makes its own input.
func ReadIfClaimed(t testing.TB, format extract.Format, in *extract.Input) {
	t.Helper()
	if typ, ok := format.Sniff(in); ok {
		read(t, format, in, typ, 16<<20)
	}
}

func read(t testing.TB, format extract.Format, in *extract.Input, typ evidence.Type, room int) Result {
	t.Helper()
	out := &output{t: t, room: room, locators: map[string]bool{}}
	out.result.Metadata.Type = typ
	if err := format.Read(in, out); err != nil {
		if fault := evidence.FaultOf(err); fault != nil {
			out.result.Exception = fault.Code
			out.result.Detail = fault.Detail
		} else {
			t.Fatalf("%s returned an error that is not a Fault: %v", format.Name, err)
		}
	}
	out.result.Text = out.text.String()
	return out.result
}

type output struct {
	t        testing.TB
	result   Result
	text     bytes.Buffer
	room     int
	locators map[string]bool
}

type bounded struct {
	to   *bytes.Buffer
	room *int
}

func (b bounded) Write(p []byte) (int, error) {
	*b.room -= len(p)
	if *b.room < 0 {
		return 0, errFull()
	}
	return b.to.Write(p)
}

func errFull() error { return evidence.Limit.Faultf("The output passed the test's limit.") }

func (o *output) Write(p []byte) (int, error)       { return bounded{&o.text, &o.room}.Write(p) }
func (o *output) WriteString(s string) (int, error) { return o.Write([]byte(s)) }
func (o *output) Meta() *evidence.Metadata          { return &o.result.Metadata }

func (o *output) Child(child extract.Child, write func(io.Writer) error) error {
	if o.locators[child.Locator] {
		o.t.Errorf("two children have the locator %q", child.Locator)
	}
	o.locators[child.Locator] = true
	var data bytes.Buffer
	err := write(bounded{&data, &o.room})
	o.room--
	if o.room < 0 {
		return errFull()
	}
	got := Child{Child: child, Data: data.Bytes()}
	if fault := evidence.FaultOf(err); fault != nil {
		got.Exception = fault.Code
	} else if err != nil {
		got.Exception = evidence.Corrupt
	}
	o.result.Children = append(o.result.Children, got)
	return nil
}
