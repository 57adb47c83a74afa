package hashlist

import (
	"strings"
)

// readPlain reads a line of a list that has no header: sha256sum and its kin,
// BagIt, BSD and OpenSSL tags, PowerShell's screen table, or a bare CSV row.
func readPlain(line string, bagIt bool) (Entry, bool) {
	text, escaped := strings.CutPrefix(strings.TrimLeft(line, " \t\ufeff"), `\`)
	text = cutSize(text)
	finish := func(digest string, digits int, name string) (Entry, bool) {
		var e Entry
		if why := e.addDigest(digest, digits); why != "" {
			return problem("%s", why)
		}
		if escaped {
			name = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r").Replace(name)
		} else if bagIt {
			name = strings.NewReplacer("%25", "%", "%0A", "\n", "%0a", "\n", "%0D", "\r", "%0d", "\r").Replace(name)
		}
		return named(e, name, escaped)
	}

	if n := hexRun(text); n >= 16 && n < len(text) && text[n] == ' ' {
		name := text[n+1:]
		if bagIt {
			name = strings.TrimLeft(name, " \t")
		} else if name != "" && (name[0] == ' ' || name[0] == '*') {
			name = name[1:]
		}
		return finish(text[:n], 0, name)
	}
	if open, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')'); open > 0 && end > open {
		if digest, ok := strings.CutPrefix(strings.TrimSpace(text[end+1:]), "="); ok {
			if digits := digitsOf(text[:open]); digits != 0 {
				return finish(digest, digits, text[open+1:end])
			}
			return problem("Its algorithm is none of MD5, SHA-1, SHA-256 and SHA-512.")
		}
	}
	fields := strings.Fields(text)
	if len(fields) >= 3 && digitsOf(fields[0]) != 0 && hexRun(fields[1]) >= 16 {
		_, name, _ := strings.Cut(text, fields[1])
		if endsInEllipsis(strings.TrimSpace(name)) || endsInEllipsis(fields[1]) {
			return problem(cutByPowerShell)
		}
		return finish(fields[1], digitsOf(fields[0]), strings.TrimSpace(name))
	}
	if squash(text) == "algorithmhashpath" || strings.Trim(text, "- ") == "" {
		return Entry{}, false
	}
	if len(fields) == 3 && fields[0] == "Hash" && fields[1] == ":" {
		return problem(cutByPowerShell)
	}
	if entry, ok := readBareRow(line); ok {
		return entry, true
	}
	return problem("It is not a digest with a file name, and no header above it names a path column and a digest column.")
}

// readBareRow reads a row whose cells can only be digests and one path.
func readBareRow(line string) (Entry, bool) {
	if isComment(line) {
		return Entry{}, false
	}
	for _, separator := range separators {
		cells, _ := splitRow(line, separator)
		var e Entry
		var names []string
		for _, cell := range cells {
			if strings.TrimSpace(cell) != "" && e.addDigest(cell, 0) != "" {
				names = append(names, strings.TrimSpace(cell))
			}
		}
		if len(names) == 1 && len(cells) > 1 {
			e, _ = named(e, names[0], false)
			if e.Problem == "" {
				return e, true
			}
		}
	}
	return Entry{}, false
}
