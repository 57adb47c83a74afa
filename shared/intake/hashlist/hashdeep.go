package hashlist

import (
	"encoding/xml"
	"regexp"
	"strings"
)

// bareOption matches the comment in which hashdeep repeats its command line, if
// that had -b, which leaves the folders out of every name.
var bareOption = regexp.MustCompile(`^## .*deep(64)?(\.exe)?"?( .*)? -[a-zA-Z]*b[a-zA-Z]*( |$)`)

// dfxmlLayout reads the Digital Forensics XML of hashdeep -d, which has one
// element to a line. The entry belongs to the line that closes the file's element.
func dfxmlLayout() layout {
	var element strings.Builder
	return func(line string) (Entry, bool) {
		if strings.Contains(line, "<fileobject") {
			element.Reset()
		} else if element.Len() == 0 {
			return Entry{}, false
		}
		if element.Len() < maxLine {
			element.WriteString(line + "\n")
		}
		if !strings.Contains(line, "</fileobject>") {
			return Entry{}, false
		}
		defer element.Reset()
		var file struct {
			Name    string `xml:"filename"`
			Digests []struct {
				Algorithm string `xml:"type,attr"`
				Value     string `xml:",chardata"`
			} `xml:"hashdigest"`
		}
		if strings.Count(element.String(), "<fileobject") > 1 || xml.Unmarshal([]byte(element.String()), &file) != nil {
			return problem("It does not end one well-formed fileobject element.")
		}
		var e Entry
		for _, digest := range file.Digests {
			if digits := digitsOf(digest.Algorithm); digits != 0 {
				if why := e.addDigest(digest.Value, digits); why != "" {
					return problem("%s", why)
				}
			}
		}
		return named(e, file.Name, false)
	}
}

// cutSize removes the file's size with which md5deep -z starts a line.
func cutSize(line string) string {
	rest := strings.TrimLeft(line, "0123456789")
	// A digest, too, may be all digits.
	if digits := len(line) - len(rest); digits == 0 || digits >= 20 {
		return line
	}
	if after := strings.TrimLeft(rest, " "); after != rest && hexRun(after) >= 32 {
		return after
	}
	// With -c the name is not quoted, and may hold commas.
	if after := strings.TrimLeft(rest, ", "); strings.HasPrefix(rest, ",") && hexRun(after) >= 32 {
		if digest, name, _ := strings.Cut(after, ","); hexRun(digest) == len(digest) && hexRun(name) < 32 {
			return digest + "  " + name
		}
	}
	return line
}
