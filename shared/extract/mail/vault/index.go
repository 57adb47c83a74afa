package vault

import (
	"cmp"
	"crypto/md5" //nolint:gosec // It is the digest that Vault gives.
	"encoding/csv"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unique"

	"custody/shared/evidence"
	"custody/shared/extract/internal/bundle"
	"custody/shared/internal/charset"
)

// maxListed bounds the index, which takes about 200 bytes a message.
const maxListed = 3_000_000

// An index is what the metadata says of each message, and what has been found of it.
type index struct {
	entries map[string]*entry
	// documents counts the messages listed. sources names the files that list them.
	documents int
	sources   []string
	damage    error
}

type entry struct {
	md5            [md5.Size]byte
	labels         unique.Handle[string]
	found, matched bool
}

func newIndex() *index { return &index{entries: map[string]*entry{}} }

// A document is the metadata's element for one message.
type document struct {
	Tags []struct {
		Name  string `xml:"TagName,attr"`
		Value string `xml:"TagValue,attr"`
	} `xml:"Tags>Tag"`
	Files []struct {
		Name string `xml:"FileName,attr"`
		Hash string `xml:"Hash,attr"`
	} `xml:"Files>File>ExternalFile"`
}

// load adds as much of a metadata file as can be read.
func (x *index) load(name string, open func() (io.ReadCloser, error)) {
	x.sources = append(x.sources, name)
	file, err := open()
	if err == nil {
		defer file.Close()
		err = x.decode(file)
	}
	if err != nil && evidence.FaultOf(err) == nil {
		err = evidence.Partial.Faultf("Vault's metadata is damaged after %d messages, so the rest could not be checked.", x.documents)
	}
	x.damage = cmp.Or(x.damage, err)
}

func (x *index) decode(file io.Reader) error {
	decoder := xml.NewDecoder(charset.NewReader(file))
	for x.documents < maxListed {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "Document" {
			var d document
			if err := decoder.DecodeElement(&d, &start); err != nil {
				return err
			}
			x.add(&d)
		}
	}
	return evidence.Limit.Faultf("Vault's metadata lists more than %d messages, and the rest were not checked.", maxListed)
}

func (x *index) add(d *document) {
	x.documents++
	labels := ""
	for _, tag := range d.Tags {
		if tag.Name == "Labels" {
			labels = tag.Value
		}
	}
	if len(d.Files) == 0 {
		// It can never be found, and so is counted as absent.
		x.entries[fmt.Sprintf("number %d in the metadata", x.documents)] = &entry{labels: unique.Make(labels)}
	}
	for _, file := range d.Files {
		// A malformed hash leaves a digest that no message matches.
		sum, _ := hex.DecodeString(file.Hash)
		e := &entry{labels: unique.Make(labels)}
		copy(e.md5[:], sum)
		x.entries[file.Name] = e
	}
}

func (x *index) labels(name string) string {
	if e := x.entries[name]; e != nil {
		return e.labels.Value()
	}
	return ""
}

// check notes that a message was found, and returns its Fault unless the metadata proves it.
func (x *index) check(name string, sums digests) error {
	e := x.entries[name]
	if e == nil {
		return cmp.Or(x.damage, evidence.Partial.Faultf("Vault's metadata does not list this message, so it could not be proved."))
	}
	e.found = true
	if !slices.Contains(sums[:], e.md5) {
		return evidence.Partial.Faultf("It does not have the MD5 that Vault's metadata gives, %x. Ask for the export again.", e.md5)
	}
	e.matched = true
	return nil
}

// balance compares what was found with the metadata, and with the counts among files.
func (x *index) balance(files *bundle.Bundle) (summary string, fault error) {
	var matched, differing, absent int
	firstAbsent := ""
	for name, e := range x.entries {
		switch {
		case e.matched:
			matched++
		case e.found:
			differing++
		default:
			absent++
			firstAbsent = min(cmp.Or(firstAbsent, name), name)
		}
	}
	summary = fmt.Sprintf("Vault's metadata lists %d messages: %d match their MD5, %d differ and %d are absent.",
		len(x.entries), matched, differing, absent)
	counted, known := x.counted(files)
	if known {
		summary += fmt.Sprintf(" Vault counted %d.", counted)
	} else {
		summary += " Vault's own count was not found."
	}
	switch {
	case absent > 0:
		fault = evidence.Partial.Faultf("%s The first that is absent is %.100q.", summary, firstAbsent)
	case differing > 0 || known && counted != x.documents:
		fault = evidence.Partial.Faultf("%s", summary)
	}
	return summary + "\n", cmp.Or(x.damage, fault)
}

// counted adds up the accounts in the count file of each source. It is not known unless all have one.
func (x *index) counted(files *bundle.Bundle) (total int, known bool) {
	found := 0
	for f := range files.Files() {
		stem, isCount := strings.CutSuffix(f.Name, "-results-count.csv")
		if !isCount {
			stem, isCount = strings.CutSuffix(f.Name, "-result-counts.csv")
		}
		if isCount && slices.Contains(x.sources, stem+"-metadata.xml") {
			found++
			total += sumCounts(f)
		}
	}
	return total, found == len(x.sources)
}

// sumCounts gives too little for a file that cannot be read, which then shows as a difference.
func sumCounts(f *bundle.File) (total int) {
	file, err := f.Open()
	if err != nil {
		return 0
	}
	defer file.Close()
	rows := csv.NewReader(charset.NewReader(file))
	rows.FieldsPerRecord = -1
	for {
		row, err := rows.Read()
		if err != nil {
			return total
		}
		// A heading or a line of totals names no account.
		if len(row) < 2 || !strings.Contains(row[0], "@") {
			continue
		}
		for _, field := range row[1:] {
			if count, err := strconv.Atoi(strings.TrimSpace(field)); err == nil {
				total += count
				break
			}
		}
	}
}
