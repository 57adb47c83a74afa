// Package chattest reads a chat export as the pipeline does: first the container, and then each of its days.
package chattest

import (
	"slices"
	"strings"
	"testing"

	"custody/shared/extract"
	"custody/shared/extract/chat/rsmf"
	"custody/shared/testkit/extracttest"
)

// An Export is the container's result, with that of each day.
type Export struct {
	extracttest.Result
	Days []extracttest.Result
}

// Read fails the test if a day does not read back in full.
func Read(t *testing.T, format extract.Format, in *extract.Input) Export {
	t.Helper()
	export := Export{Result: extracttest.Read(t, format, in)}
	for _, child := range export.Children {
		if !strings.HasSuffix(child.Path, ".rsmf") {
			continue
		}
		day := extracttest.Read(t, rsmf.Format(), extracttest.Input(t, "day.rsmf", child.Data))
		if day.Exception != "" || !child.Rendition || strings.Contains(day.Text, "\nOnly in the mail") {
			t.Errorf("%s does not read back as it was written: %s\n%s", child.Path, day.Detail, day.Text)
		}
		export.Days = append(export.Days, day)
	}
	return export
}

// Events returns the transcripts end to end, without their headers.
func (e Export) Events() string {
	var all strings.Builder
	for _, day := range e.Days {
		_, events, _ := strings.Cut(day.Text, "\n\n")
		all.WriteString(events)
	}
	return all.String()
}

// WantEvents fails the test unless Events is made of these lines.
func (e Export) WantEvents(t *testing.T, lines ...string) {
	t.Helper()
	if got, want := e.Events(), strings.Join(lines, "\n")+"\n"; got != want {
		t.Errorf("the transcripts have\n%swant\n%s", got, want)
	}
}

// WantPaths fails the test unless these are the container's children.
func (e Export) WantPaths(t *testing.T, paths ...string) {
	t.Helper()
	if !slices.Equal(e.ChildPaths(), paths) {
		t.Errorf("the children are %q, want %q", e.ChildPaths(), paths)
	}
}
