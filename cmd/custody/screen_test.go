package main

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"custody/shared/meter"
)

func TestATerminalGetsNoEscapeCodes(t *testing.T) {
	var shown strings.Builder
	s := &screen{out: &shown, width: 7}
	s.draw("far too long")
	s.draw("abc")
	fmt.Fprint(s, "half a ")
	s.draw("not now")
	fmt.Fprintln(s, "line")
	if want := "\rfar to\rabc   \r   \rhalf a line\n"; shown.String() != want {
		t.Errorf("got %q, want %q", &shown, want)
	}
}

func TestLongStepsShowTheirProgress(t *testing.T) {
	for name, c := range map[string]struct {
		total int64
		want  string
	}{
		"with a total": {total: 4, want: "Searching: 2 of 4 families, about 6s left in this step\n"},
		"without one":  {want: "Searching: 2 families so far\n"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var shown strings.Builder
				ctx := meter.With(t.Context(), new(meter.Meter))
				stop := newScreen(&shown).showSteps(ctx)
				step := meter.Start(ctx, "Searching", "families", c.total)
				step.Add()
				step.Add()
				time.Sleep(6 * time.Second)
				step.End()
				time.Sleep(time.Minute)
				stop()
				if shown.String() != c.want {
					t.Errorf("got %q, want %q", &shown, c.want)
				}
			})
		})
	}
}
