package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"custody/shared/evidence"
	"custody/shared/pipeline"
)

// A glance is what can be said of a matter without reading its items.
type glance struct {
	// Reconciled is always false, so that no script takes a glance for a report.
	Reconciled bool                     `json:"reconciled"`
	Backlog    pipeline.Backlog         `json:"backlog"`
	Halted     map[string]string        `json:"halted,omitempty"`
	Frozen     map[evidence.Lane]string `json:"frozen,omitempty"`
}

// quickStatus is `custody status --quick`.
func (a *app) quickStatus(ctx context.Context, s *session, asJSON bool) error {
	list := s.reader()
	controls, err := list.Controls(ctx)
	if err != nil {
		return err
	}
	g := glance{Frozen: controls.Frozen}
	if g.Backlog, err = list.Backlog(ctx); err != nil {
		return err
	}
	if g.Halted, err = list.Halts(ctx); err != nil {
		return err
	}
	if asJSON {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(g)
	} else {
		_, err = fmt.Fprint(a.stdout, g.text())
	}
	if err == nil && len(g.Halted)+len(g.Frozen) > 0 {
		return exitCustody
	}
	return err
}

func (g glance) text() string {
	lines := []string{"Work: " + describeBacklog(g.Backlog) + "."}
	for _, name := range slices.Sorted(maps.Keys(g.Halted)) {
		lines = append(lines, evidence.Printable(fmt.Sprintf("Collection %q is halted: %s", name, g.Halted[name])))
	}
	for _, lane := range slices.Sorted(maps.Keys(g.Frozen)) {
		lines = append(lines, evidence.Printable(fmt.Sprintf("The %s lane is frozen: %s", lane, g.Frozen[lane])))
	}
	lines = append(lines, "Nothing was reconciled. For that, run custody status without --quick.")
	return strings.Join(lines, "\n") + "\n"
}

func describeBacklog(backlog pipeline.Backlog) string {
	var lanes []string
	for _, lane := range evidence.Lanes() {
		if backlog[lane] > 0 {
			lanes = append(lanes, fmt.Sprintf("%s %s", lane, humanize.Comma(backlog[lane])))
		}
	}
	if len(lanes) == 0 {
		return "nothing queued"
	}
	return fmt.Sprintf("about %s queued (%s)", humanize.Comma(backlog.Total()), strings.Join(lanes, ", "))
}

// A drain follows a backlog from its peak. Before that, containers add items faster than they are done.
type drain struct {
	peak int64
	at   time.Time
}

// describe returns the line for a backlog that was counted just now.
func (d *drain) describe(backlog pipeline.Backlog) string {
	line, total := describeBacklog(backlog), backlog.Total()
	if total >= d.peak || total == 0 {
		*d = drain{peak: total, at: time.Now()}
		return line
	}
	rate := float64(d.peak-total) / time.Since(d.at).Seconds()
	return line + fmt.Sprintf(", %.0f fewer a second, %s left", rate, time.Duration(min(float64(total)/rate+1, 1e7))*time.Second)
}
