// Package loadfiletest reads load files as docs/expert/methods.md describes them. It
// shares no code with the writer, so that each checks the other.
package loadfiletest

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"strings"
)

// ParseDAT returns the rows of a Concordance file, the header first.
func ParseDAT(text string) ([][]string, error) {
	text, ended := strings.CutSuffix(strings.TrimPrefix(text, "\xEF\xBB\xBF"), "\r\n")
	if !ended {
		return nil, fmt.Errorf("the last row does not end in CRLF")
	}
	var rows [][]string
	for n, line := range strings.Split(text, "\r\n") {
		var row []string
		for quoted := range strings.SplitSeq(line, "\u0014") {
			value, opened := strings.CutPrefix(quoted, "\u00FE")
			value, closed := strings.CutSuffix(value, "\u00FE")
			if !opened || !closed || strings.ContainsAny(strings.ReplaceAll(value, "\u00FE\u00FE", ""), "\u00FE\r\n") {
				return nil, fmt.Errorf("row %d has the malformed field %q", n, quoted)
			}
			row = append(row, unescape(strings.ReplaceAll(value, "\u00FE\u00FE", "\u00FE")))
		}
		if n > 0 && len(row) != len(rows[0]) {
			return nil, fmt.Errorf("row %d has %d fields, and the header %d", n, len(row), len(rows[0]))
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func unescape(value string) string {
	var out []rune
	literal := false
	for _, r := range value {
		switch {
		case literal:
			literal = false
		case r == 0x2060:
			literal = true
			continue
		case r == 0xAE:
			r = '\n'
		case r == 0x24C7:
			r = 0xAE
		case r >= 0x2400 && r <= 0x241F:
			r -= 0x2400
		}
		out = append(out, r)
	}
	return string(out)
}

// ParseCSV returns the rows of a CSV file without their guards. It fails on a cell
// that a spreadsheet would compute.
func ParseCSV(text string) ([][]string, error) {
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\xEF\xBB\xBF"))).ReadAll()
	guarded := regexp.MustCompile(`^['\s\v\x{85}\pZ]*[=+@-]`)
	for _, row := range rows {
		for i, cell := range row {
			if !guarded.MatchString(cell) {
				continue
			}
			row[i] = cell[1:]
			if cell[0] != '\'' {
				return nil, fmt.Errorf("the cell %q is a formula", cell)
			}
		}
	}
	return rows, err
}
