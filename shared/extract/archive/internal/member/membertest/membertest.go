// Package membertest holds what the tests of the archive readers share.
package membertest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/testkit/extracttest"
)

// Fixture returns a file from the package's testdata.
func Fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Prose is the content of prose.txt in the fixtures. Its second half repeats
// the first from further back than plain Deflate can reach.
func Prose() string {
	var lines strings.Builder
	for i := range 40 {
		fmt.Fprintf(&lines, "Invoice %d is overdue.\n", i*i)
	}
	return lines.String() + strings.Repeat("-", 40_000) + lines.String()
}

// A File is a child that a test expects.
type File struct {
	Path, Data string
	Exception  evidence.Exception
}

// A Want is what should come out of an archive, and the archive's own exception.
type Want struct {
	Files     []File
	Exception evidence.Exception
}

// Expect compares a result with what is wanted.
func Expect(t testing.TB, result extracttest.Result, want Want) {
	t.Helper()
	got := Want{Exception: result.Exception}
	for _, child := range result.Children {
		got.Files = append(got.Files, File{Path: child.Path, Data: string(child.Data), Exception: child.Exception})
	}
	if got.Exception != want.Exception || !slices.Equal(got.Files, want.Files) {
		t.Errorf("got  %.100q (%s)\nwant %.100q", got, result.Detail, want)
	}
}

// Resumed returns format as a resumed job runs it: the first skip children are
// neither written nor reported.
func Resumed(format extract.Format, skip int) extract.Format {
	read := format.Read
	format.Read = func(in *extract.Input, out extract.Output) error { return read(in, &skipper{out, skip}) }
	return format
}

type skipper struct {
	extract.Output
	skip int
}

func (s *skipper) Child(child extract.Child, write func(io.Writer) error) error {
	s.skip--
	if s.skip >= 0 {
		return nil
	}
	return s.Output.Child(child, write)
}

// WithPassword returns format as it runs in a matter that has one password.
func WithPassword(format extract.Format, password string) extract.Format {
	read := format.Read
	format.Read = func(in *extract.Input, out extract.Output) error {
		in.Passwords = func() []string { return []string{password} }
		return read(in, out)
	}
	return format
}
