package convert

import (
	"bufio"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"custody/shared/production/imagepdf"
)

// text sets plain text in a fixed-width font. Starting LibreOffice takes far longer
// than drawing a page, so it is used only for letters that Courier lacks.
func (s *Source) text(ctx context.Context, text string) (*Result, error) {
	lines := plainLines(text)
	result := &Result{Shown: text}
	if !imagepdf.Printable(strings.Join(lines, "")) {
		var err error
		format := officeFormat{extension: "fodt", filter: "OpenDocument Text Flat XML"}
		result.Path, err = s.libreOffice(ctx, format, func(w io.Writer) error { return writeFlatODT(w, lines) })
		return result, err
	}
	result.Path = filepath.Join(s.Dir, "document.pdf")
	file, err := os.Create(result.Path)
	if err != nil {
		return nil, err
	}
	return result, errors.Join(imagepdf.WriteText(file, lines), file.Close())
}

// plainLines splits a text into lines, with tabs as spaces and without the characters that do not print.
func plainLines(text string) (lines []string) {
	const tabStop = 8
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\f", "\n").Replace(text)) {
		var plain []rune
		for _, r := range line {
			switch {
			case r == '\t':
				plain = append(plain, []rune(strings.Repeat(" ", tabStop-len(plain)%tabStop))...)
			case unicode.IsControl(r), r == '\u200b', r == '\ufeff':
			case unicode.IsSpace(r):
				plain = append(plain, ' ')
			default:
				plain = append(plain, r)
			}
		}
		lines = append(lines, strings.TrimRight(string(plain), " "))
	}
	return lines
}

const (
	flatODTStart = `<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0" xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0"
 xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"
 office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.text">
<office:styles><style:default-style style:family="paragraph"><style:paragraph-properties fo:line-height="120%"/>
<style:text-properties fo:font-family="'Liberation Mono'" style:font-family-generic="modern" fo:font-size="10pt"/>
</style:default-style></office:styles>
<office:automatic-styles><style:page-layout style:name="letter">
<style:page-layout-properties fo:page-width="8.5in" fo:page-height="11in" fo:margin="0.7in"/></style:page-layout></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="letter"/></office:master-styles>
<office:body><office:text>
`
	flatODTEnd = "</office:text></office:body></office:document>\n"
)

func writeFlatODT(w io.Writer, lines []string) error {
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	fmt.Fprint(out, flatODTStart)
	for _, line := range lines {
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(line))
		// OpenDocument would take a run of spaces for one.
		fmt.Fprintf(out, "<text:p>%s</text:p>\n", strings.ReplaceAll(escaped.String(), "  ", `<text:s text:c="2"/>`))
	}
	fmt.Fprint(out, flatODTEnd)
	return out.Flush()
}
