package check

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"custody/shared/evidence"
)

// WriteText writes the statement for a terminal. Of a failure it gives only the verdict,
// since Options.Problem has had each problem as it was found.
func (s *Statement) WriteText(w io.Writer) error {
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(strings.TrimRight(evidence.Printable(fmt.Sprintf(format, args...)), " ") + "\n")
	}
	line("%s", s.Verdict)
	for _, caution := range s.Cautions {
		line("Caution: %s", caution)
	}
	for _, section := range s.Sections {
		if s.Failed {
			break
		}
		line("")
		line("%s", section.Title)
		for _, paragraph := range section.Paragraphs {
			line("  %s", paragraph)
		}
		for _, count := range section.Counts {
			line("  %9s  %-42s %s", count.Number, count.Label, count.Note)
		}
		for _, entry := range section.Entries {
			if entry.Title != "" {
				line("  %s", entry.Title)
			}
			for _, field := range entry.Fields {
				line("    %-14s %s", field.Name, field.Value)
			}
		}
		for _, point := range section.Points {
			line("  - %s", point)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

//go:embed statement.html
var pageSource string

// WriteHTML writes the statement as one page that needs no other file, and prints well.
func (s *Statement) WriteHTML(w io.Writer) error {
	page, err := template.New("statement").Funcs(template.FuncMap{"printable": evidence.Printable}).Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(w, s)
}
