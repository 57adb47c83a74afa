// Package membertest holds what the tests of the archive readers share.
package membertest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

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

// Expect compares a result with its summary: "path=bytes" for each child, with
// "!exception" after a child's bytes, and alone at the end for the archive's own.
func Expect(t testing.TB, got extracttest.Result, want string) {
	t.Helper()
	var parts []string
	for _, child := range got.Children {
		part := child.Path + "=" + strings.ReplaceAll(string(child.Data), Prose(), "<prose>")
		if child.Exception != "" {
			part += "!" + string(child.Exception)
		}
		parts = append(parts, part)
	}
	if got.Exception != "" {
		parts = append(parts, "!"+string(got.Exception))
	}
	if summary := strings.Join(parts, " "); summary != want {
		t.Errorf("got  %.300q (%s)\nwant %q", summary, got.Detail, want)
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
