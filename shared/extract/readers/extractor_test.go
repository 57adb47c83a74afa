package readers

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// A transcript is a Receiver that writes down everything in order.
type transcript struct{ bytes.Buffer }

func (r *transcript) BeginChild(evidence.Type, extract.Child) (io.Writer, error) {
	r.WriteString("<")
	return r, nil
}

func (r *transcript) EndChild(fault *evidence.Fault) error {
	if fault != nil {
		r.WriteString(":" + string(fault.Code))
	}
	r.WriteString(">")
	return nil
}

type readFunc = func(*extract.Input, extract.Output) error

// outcomeOf returns what came out, then "|" and the exception or whose error it was.
func outcomeOf(t *testing.T, job extract.Job, kind evidence.Kind, read readFunc) string {
	if job.Path == "" {
		job.Data = []byte("x")
	}
	sniff := func(*extract.Input) (evidence.Type, bool) { return evidence.Type{Kind: kind}, true }
	var got transcript
	result, err := New([]extract.Format{{Name: "test", Sniff: sniff, Read: read}}).Extract(t.Context(), job, &got)
	switch _, broke := errors.AsType[*extract.Breakdown](err); {
	case broke:
		return got.String() + "|breakdown"
	case err != nil:
		return got.String() + "|machine"
	case result.Fault != nil:
		return got.String() + "|" + string(result.Fault.Code)
	}
	return got.String() + "|"
}

func says(text string, err error) readFunc {
	return func(_ *extract.Input, out extract.Output) error { out.WriteString(text); return err }
}

// holds reports children that each end with err, and ignores Child's own errors.
func holds(err error, children ...string) readFunc {
	return func(_ *extract.Input, out extract.Output) error {
		for i, content := range children {
			_ = out.Child(extract.Child{Locator: fmt.Sprint(i)}, func(w io.Writer) error {
				_, _ = io.WriteString(w, content)
				return err
			})
		}
		return nil
	}
}

func TestOutcome(t *testing.T) {
	damage, three := evidence.Corrupt.Faultf("Damaged."), holds(nil, "a", "bb", "c")
	limited := func(limits extract.Limits) extract.Job { return extract.Job{Limits: limits} }
	spool := filepath.Join(t.TempDir(), "spool")
	if err := os.WriteFile(spool, []byte("content"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		job  extract.Job
		kind evidence.Kind
		read readFunc
		want string
	}{
		"damage after text":    {read: says("a", damage), want: "a|partial"},
		"damage after a blank": {read: says("\n", damage), want: "\n|corrupt"},
		"damaged children":     {read: holds(io.ErrUnexpectedEOF, "a", ""), want: "<a:partial><:corrupt>|"},
		"a reader's own error": {read: says("a", io.EOF), want: "a|breakdown"},
		"barren container":     {kind: evidence.Container, read: holds(nil), want: "|corrupt"},
		"empty container":      {kind: evidence.Container, read: says("", evidence.Empty.Faultf("Empty.")), want: "|empty"},
		"all children stored":  {kind: evidence.Container, job: extract.Job{Skip: 3}, read: three, want: "|"},
		"skipped ones count":   {job: extract.Job{Skip: 1, Limits: extract.Limits{Children: 2}}, read: three, want: "<bb>|limit"},
		"too deep":             {job: limited(extract.Limits{NoChildren: true}), read: three, want: "|limit"},
		"too large":            {job: limited(extract.Limits{Expanded: 2}), read: three, want: "<a><|limit"},
		"at the limits":        {job: limited(extract.Limits{Expanded: 4, Children: 3}), read: three, want: "<a><bb><c>|"},
		"text cut at a rune":   {job: limited(extract.Limits{Text: 3}), read: says("a€", nil), want: "a|limit"},
		"switched off":         {job: extract.Job{Off: []string{"test"}}, read: three, want: "|unsupported"},
		"passwords unavailable": {
			job:  extract.Job{Passwords: func() ([]string, error) { return nil, io.ErrClosedPipe }},
			read: func(in *extract.Input, _ extract.Output) error { in.Passwords(); return damage }, want: "|machine",
		},
		"local copy shrinks": {job: extract.Job{Path: spool}, want: "|machine", read: func(in *extract.Input, _ extract.Output) error {
			_ = os.Truncate(spool, 1)
			_, _ = io.ReadAll(in.Stream())
			return damage
		}},
	} {
		if got := outcomeOf(t, c.job, c.kind, c.read); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRunesSplitAcrossWritesAndBuffers(t *testing.T) {
	for lead := range 12 {
		text := strings.Repeat("a", textBufferSize-lead) + "😀\x00€\xff\xe2\x82"
		got := outcomeOf(t, extract.Job{}, "", func(_ *extract.Input, out extract.Output) error {
			for i := range len(text) {
				out.WriteString(text[i : i+1])
			}
			return nil
		})
		got = strings.TrimLeft(got, "a")
		if got != "😀€\uFFFD\uFFFD\uFFFD|" {
			t.Errorf("lead %d: got %q", lead, got)
		}
	}
}

func TestUnclaimed(t *testing.T) {
	for data, want := range map[string]string{
		"":             "{application/x-empty other} empty",
		"plain words":  "{text/plain document} unsupported",
		"\x00\x01\x02": "{application/octet-stream other} unsupported",
	} {
		result, err := New(nil).Extract(t.Context(), extract.Job{Data: []byte(data)}, new(transcript))
		if err != nil || fmt.Sprint(result.Metadata.Type, " ", result.Fault.Code) != want {
			t.Errorf("%q: got %+v, %v", data, result, err)
		}
	}
}
