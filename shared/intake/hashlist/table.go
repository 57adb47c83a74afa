package hashlist

import (
	"encoding/csv"
	"slices"
	"strings"
)

const separators = "\t;|,"

// A table is a list whose header names its columns: hashdeep, FTK Imager,
// PowerShell's Export-Csv, or any other CSV or TSV.
type table struct {
	header    string
	separator rune
	// quoted is false for hashdeep, whose last column is the name, commas and all.
	quoted  bool
	columns int
	// path and algorithm are column numbers. File is the column that holds the
	// name if path may hold only the folder. Absent ones are -1.
	path, file, algorithm int
	digests               []digestColumn
}

// A digestColumn with 0 digits holds whichever algorithm fits its length.
type digestColumn struct{ at, digits int }

// readHeader returns the table that line is the header of, or nil.
func readHeader(line string) *table {
	if holdsDigest(line) {
		return nil
	}
	text, hashdeep := strings.CutPrefix(line, "%%%% ")
	for _, separator := range separators {
		cells, _ := splitRow(text, separator)
		t := &table{header: squash(line), separator: separator, quoted: !hashdeep, columns: len(cells), path: -1, file: -1, algorithm: -1}
		best := 0
		for i, cell := range cells {
			label := squash(cell)
			if digits, ok := digestLabel(label); ok {
				t.digests = append(t.digests, digestColumn{i, digits})
				continue
			}
			rank := pathRank(label)
			if rank == nameRank {
				t.file = i
			}
			if rank > best {
				t.path = i
				best = rank
			}
			if slices.Contains([]string{"algorithm", "hashalgorithm", "hashtype"}, label) {
				t.algorithm = i
			}
		}
		if t.path >= 0 && len(t.digests) > 0 {
			return t
		}
	}
	return nil
}

// digestLabel recognises a header such as "MD5", "SHA-256 Hash" or "Checksum".
func digestLabel(label string) (digits int, ok bool) {
	rest := strings.NewReplacer("checksum", "", "digest", "", "hash", "", "sum", "").Replace(label)
	generic := rest != label
	rest = strings.NewReplacer("value", "", "file", "", "hex", "", "content", "", "source", "", "original", "").Replace(rest)
	return digitsOf(rest), digitsOf(rest) != 0 || generic && rest == ""
}

const nameRank = 1

// pathRank says how sure a header is to hold the whole path, or 0 if it holds none.
func pathRank(label string) int {
	switch {
	case strings.Contains(label, "relativepath") || label == "relpath":
		return 5
	case strings.Contains(label, "fullpath") || label == "fullname" || label == "filepath":
		return 4
	case strings.HasSuffix(label, "path") || label == "pathname":
		return 3
	case slices.Contains([]string{"folder", "directory", "directoryname", "location"}, label):
		return 2
	case slices.Contains([]string{"filename", "filenames", "file", "name", "itemname"}, label):
		return nameRank
	}
	return 0
}

func splitRow(line string, separator rune) ([]string, error) {
	if !strings.Contains(line, `"`) {
		return strings.Split(line, string(separator)), nil
	}
	r := csv.NewReader(strings.NewReader(line))
	r.Comma = separator
	r.LazyQuotes = true
	r.TrimLeadingSpace = separator != '\t'
	return r.Read()
}

func (t *table) read(line string) (Entry, bool) {
	if !holdsDigest(line) && squash(line) == t.header || !t.quoted && strings.HasPrefix(line, "%%%%") {
		return Entry{}, false
	}
	cells := strings.SplitN(line, ",", t.columns)
	if t.quoted {
		cells, _ = splitRow(line, t.separator)
	}
	if len(cells) > t.columns && strings.TrimSpace(strings.Join(cells[t.columns:], "")) != "" {
		return problem("It has %d values and the header has %d; a name that holds %q needs quotes.", len(cells), t.columns, t.separator)
	}
	cell := func(i int) string {
		if i < 0 || i >= len(cells) {
			return ""
		}
		if t.quoted && !strings.Contains(line, `"`+cells[i]+`"`) {
			return strings.TrimSpace(cells[i])
		}
		return cells[i]
	}

	var e Entry
	for _, column := range t.digests {
		if algorithm := cell(t.algorithm); column.digits == 0 && algorithm != "" {
			column.digits = digitsOf(algorithm)
			if column.digits == 0 {
				return problem("Its algorithm is none of MD5, SHA-1, SHA-256 and SHA-512.")
			}
		}
		if value := cell(column.at); value != "" {
			if why := e.addDigest(value, column.digits); why != "" {
				return problem("%s", why)
			}
		}
	}
	name := cell(t.path)
	file := cell(t.file)
	if t.file != t.path && file != "" && name != file && !strings.HasSuffix(strings.ReplaceAll(name, `\`, "/"), "/"+file) {
		name = strings.TrimPrefix(strings.TrimRight(name, `/\`)+"/", "/") + file
	}
	return named(e, name, false)
}
