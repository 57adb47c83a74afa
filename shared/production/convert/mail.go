package convert

import (
	"bufio"
	"context"
	"encoding/xml"
	"io"
	"strings"
	"time"

	"custody/shared/evidence"
)

const (
	mailStart = `<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
 xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0" xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"
 office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.text">
<office:styles><style:default-style style:family="paragraph"><style:paragraph-properties fo:line-height="120%" fo:orphans="2" fo:widows="2"/>
<style:text-properties fo:font-family="'Liberation Sans'" style:font-family-generic="swiss" fo:font-size="11pt"/></style:default-style></office:styles>
<office:automatic-styles><style:page-layout style:name="letter">
<style:page-layout-properties fo:page-width="8.5in" fo:page-height="11in" fo:margin="1in"/></style:page-layout></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="letter"/></office:master-styles>
<office:body><office:text>
`
	mailEnd = "</office:text></office:body></office:document>\n"
)

// Mail lays out a message's extracted text, header block included. LibreOffice
// never sees the message's HTML, so there is nothing for it to fetch or hide.
func Mail(ctx context.Context, dir string, text io.Reader, limit time.Duration) (*Result, error) {
	data, err := io.ReadAll(io.LimitReader(text, maxText+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxText {
		return nil, errTooLong()
	}
	result := &Result{Shown: string(data)}
	result.Path, err = toPDF(ctx, dir, "fodt", "OpenDocument Text Flat XML", limit, func(w io.Writer) error {
		// A bufio.Writer keeps its first error for Flush.
		out := bufio.NewWriter(w)
		_, _ = out.WriteString(mailStart)
		for line := range strings.Lines(result.Shown) {
			_, _ = out.WriteString("<text:p>")
			for i, cell := range strings.Split(strings.TrimRight(line, "\r\n"), "\t") {
				if i > 0 {
					_, _ = out.WriteString("<text:tab/>")
				}
				_ = xml.EscapeText(out, []byte(cell))
			}
			_, _ = out.WriteString("</text:p>\n")
		}
		_, _ = out.WriteString(mailEnd)
		return out.Flush()
	})
	return result, err
}

func errTooLong() error {
	return evidence.Limit.Faultf("It has more than the %d MiB of text that can be laid out for redaction.", maxText>>20)
}
