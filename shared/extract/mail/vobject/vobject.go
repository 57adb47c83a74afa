// Package vobject reads iCalendar and vCard files, which share one syntax.
package vobject

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/mimecodec"
	"custody/shared/extract/internal/tagscan"
	"custody/shared/extract/text/htmltext"
	"custody/shared/internal/charset"
)

// maxValue bounds one text value. Attachments are streamed and have no bound.
const maxValue = 8 << 20

// Format returns the reader.
func Format() extract.Format {
	return extract.Format{Name: "vobject", Version: 2, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	head := bytes.TrimSpace(charset.Narrow(in.Head))
	line, _, _ := bytes.Cut(head[:min(len(head), 32)], []byte("\n"))
	switch string(bytes.ToUpper(bytes.TrimSpace(line))) {
	case "BEGIN:VCALENDAR", "BEGIN:VEVENT", "BEGIN:VTODO":
		return evidence.Type{MediaType: "text/calendar", Kind: evidence.Calendar}, true
	case "BEGIN:VCARD":
		return evidence.Type{MediaType: "text/vcard", Kind: evidence.Contact}, true
	}
	return evidence.Type{}, false
}

type reader struct {
	lines    lineReader
	out      extract.Output
	declared encoding.Encoding
	html     *htmltext.Converter
	// open counts the components that have begun and not ended.
	open, files int
	inTimeZone  bool
	charset     charset.Choice
	fault       error
}

func read(in *extract.Input, out extract.Output) error {
	r := reader{out: out, declared: charset.OfMediaType(in.Declared)}
	source := io.Reader(in.Stream())
	if wide, mark := charset.Wide(in.Head); wide != nil {
		source = charset.NewEvidenceReader(source, nil)
		r.declared = unicode.UTF8
		r.charset = charset.Choice{Name: charset.Name(wide), Guessed: mark == 0}
	} else if bytes.HasPrefix(in.Head, []byte("\uFEFF")) {
		source = io.NewSectionReader(in, int64(len("\uFEFF")), in.Size)
	}
	r.lines.r = bufio.NewReader(source)
	r.html = htmltext.NewConverter(out)
	defer r.html.Release()
	var value []byte
	for p, ok := r.lines.property(); ok; p, ok = r.lines.property() {
		value = r.lines.appendValue(value[:0], maxHead)
		mediaType, data, isURL := tagscan.DataURL(value)
		var err error
		switch {
		case isURL:
			err = r.attach(&p, mediaType, data)
		case p.encoding == mimecodec.Base64 && p.get("CHARSET") == "":
			err = r.attach(&p, p.get("FMTTYPE"), value)
		default:
			value = r.lines.appendValue(value, maxValue)
			if r.lines.open {
				r.fault = evidence.Limit.Faultf("A value is longer than 8 MiB and was cut.")
			}
			err = r.write(&p, value)
		}
		if err != nil {
			return err
		}
	}
	if r.open > 0 {
		r.fault = cmp.Or(r.fault, evidence.Corrupt.Faultf("The file ends before its last END line."))
	}
	out.Meta().Charset = r.charset.Name
	out.Meta().CharsetGuessed = r.charset.Guessed
	return cmp.Or(r.lines.err, r.fault, r.html.Fault())
}

func (r *reader) attach(p *property, mediaType string, data []byte) error {
	r.files++
	child := extract.Child{Locator: strconv.Itoa(r.files)}
	child.Declared, _, _ = strings.Cut(r.decode([]byte(mediaType), nil), ";")
	name := cmp.Or(p.get("X-FILENAME"), p.get("FILENAME"), p.get("X-APPLE-FILENAME"), p.get("X-ORACLE-FILENAME"),
		strings.ToLower(p.name)+"-"+child.Locator)
	child.Path = strings.ReplaceAll(r.decode([]byte(name), nil), "/", "_")
	return r.out.Child(child, func(w io.Writer) error {
		decoder := mimecodec.Decoder{Encoding: mimecodec.Base64}
		for ; len(data) > 0; data = r.lines.appendValue(data[:0], maxHead) {
			if _, err := w.Write(decoder.Append(nil, bytes.Join(bytes.Fields(data), nil))); err != nil {
				return err
			}
		}
		if decoder.Damaged() {
			return evidence.Partial.Faultf("The attachment's base64 is damaged, so some bytes may be wrong or missing.")
		}
		return nil
	})
}

func (r *reader) decode(raw []byte, declared encoding.Encoding) string {
	if declared == nil {
		declared = r.declared
	}
	text, choice := charset.DecodeChoice(raw, declared)
	r.charset = r.charset.Or(choice)
	return text
}

// write writes a property as `NAME (parameters): value`.
func (r *reader) write(p *property, raw []byte) error {
	decoder := mimecodec.Decoder{Encoding: p.encoding}
	structured := p.name == "N" || p.name == "ADR" || p.name == "ORG"
	value := unescape(r.decode(decoder.Append(nil, raw), charset.Lookup(p.get("CHARSET"))), structured)
	switch p.name {
	case "BEGIN":
		r.open++
		r.inTimeZone = r.inTimeZone || strings.EqualFold(value, "VTIMEZONE")
		return nil
	case "END":
		r.open--
		if !r.inTimeZone {
			r.out.WriteString("\n")
		}
		r.inTimeZone = r.inTimeZone && !strings.EqualFold(value, "VTIMEZONE")
		return nil
	case "VERSION", "CALSCALE", "X-MS-OL-DESIGN":
		return nil
	}
	// A time zone's rules are the same in every file, and say nothing of the event.
	if r.inTimeZone && (strings.HasPrefix(p.name, "TZ") || p.name == "DTSTART" || p.name == "RRULE" || p.name == "RDATE") {
		return nil
	}
	var shown []string
	for _, param := range p.parameters {
		if param.name != "CHARSET" && param.name != "LANGUAGE" && param.name != "VALUE" && param.name != "FMTTYPE" {
			shown = append(shown, r.decode([]byte(param.value), nil))
		}
	}
	if value == "" && shown == nil {
		return nil
	}
	r.describe(p, value)
	label := p.name
	if shown != nil {
		label += " (" + strings.Join(shown, ", ") + ")"
	}
	if label != "" {
		r.out.WriteString(label + ": ")
	}
	if p.name == "X-ALT-DESC" && strings.EqualFold(p.get("FMTTYPE"), "text/html") {
		if _, err := r.html.Convert(r.out, strings.NewReader(value), unicode.UTF8); err != nil {
			return err
		}
		value = ""
	}
	_, err := r.out.WriteString(value + "\n")
	return err
}

// describe takes the metadata from the first event or card.
func (r *reader) describe(p *property, value string) {
	meta := r.out.Meta()
	switch p.name {
	case "SUMMARY", "FN":
		meta.Title = cmp.Or(meta.Title, value)
	case "ORGANIZER":
		address := strings.TrimPrefix(strings.TrimPrefix(value, "mailto:"), "MAILTO:")
		meta.Author = cmp.Or(meta.Author, r.decode([]byte(p.get("CN")), nil), address)
	case "CREATED":
		setTime(meta, &meta.Created, value)
	case "LAST-MODIFIED", "REV":
		setTime(meta, &meta.Modified, value)
	}
}

// setTime fills one of meta's times, unless an earlier event or card has.
func setTime(meta *evidence.Metadata, field *time.Time, value string) {
	const noZone = "20060102T150405"
	for _, layout := range [...]string{noZone + "Z0700", noZone, time.RFC3339} {
		if t, err := time.Parse(layout, value); err == nil && field.IsZero() {
			*field = t.UTC()
			meta.TimeZoneAssumed = meta.TimeZoneAssumed || layout == noZone
		}
	}
}

// unescape resolves backslashes. In a structured value it also turns the
// semicolons between components into spaces.
func unescape(value string, structured bool) string {
	var b strings.Builder
	for i := 0; i < len(value); i++ {
		c := value[i]
		if c == '\\' && i+1 < len(value) && strings.IndexByte(`nN,;:"\`, value[i+1]) >= 0 {
			i++
			c = value[i]
			if c == 'n' || c == 'N' {
				c = '\n'
			}
		} else if c == ';' && structured {
			c = ' '
		}
		b.WriteByte(c)
	}
	return strings.TrimSpace(b.String())
}
