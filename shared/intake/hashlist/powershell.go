package hashlist

import (
	"strings"
	"unicode/utf8"
)

// cutByPowerShell is the Problem of a line that lost its end at the edge of the screen.
const cutByPowerShell = "PowerShell cut or wrapped it to fit the screen; " +
	"make the list again with Get-FileHash ... | Export-Csv -NoTypeInformation -Encoding UTF8 LIST.csv."

// screenLayout returns the layout of the table that PowerShell prints for
// Get-FileHash, if line is its header, and otherwise nil.
func screenLayout(line string) layout {
	header := strings.ToLower(strings.Join(strings.Fields(line), " "))
	var read func(row string) (Entry, bool)
	switch header {
	case "algorithm hash path", "hash path":
		read = readDigestThenPath
	case "path hash":
		read = readPathThenDigest
	case "algorithm hash":
		// PowerShell drops a column for which it has no room.
		read = func(string) (Entry, bool) { return problem(cutByPowerShell) }
	default:
		return nil
	}
	return func(line string) (Entry, bool) {
		row := strings.TrimSpace(line)
		if strings.Trim(row, "- ") == "" || squash(row) == squash(header) {
			return Entry{}, false
		}
		// With -Wrap, the rest of a long value follows on an indented line.
		wrapped := strings.HasPrefix(line, "  ") && !holdsDigest(row)
		if wrapped || endsInEllipsis(row) {
			return problem(cutByPowerShell)
		}
		return read(row)
	}
}

func readDigestThenPath(row string) (Entry, bool) {
	for field := range strings.FieldsSeq(row) {
		if n := hexRun(field); n >= 16 && endsInEllipsis(field) {
			return problem(cutByPowerShell)
		} else if n >= 16 {
			break
		}
	}
	return readPlain(row, false)
}

func readPathThenDigest(row string) (Entry, bool) {
	gap := strings.LastIndexByte(row, ' ')
	name := strings.TrimSpace(row[:max(gap, 0)])
	if gap < 0 || endsInEllipsis(name) {
		return problem(cutByPowerShell)
	}
	var e Entry
	if why := e.addDigest(row[gap:], 0); why != "" {
		return problem("%s", why)
	}
	return named(e, name, false)
}

// endsInEllipsis knows the three dots of Windows PowerShell, and the one
// character of PowerShell 7 in UTF-8 and in Windows-1252.
func endsInEllipsis(text string) bool {
	return strings.HasSuffix(text, "...") || strings.HasSuffix(text, "…") || strings.HasSuffix(text, "\x85") && !utf8.ValidString(text)
}
