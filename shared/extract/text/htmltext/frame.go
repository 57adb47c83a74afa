package htmltext

import (
	"bytes"
	"cmp"
	"net/url"

	"custody/shared/evidence"
	"custody/shared/extract/internal/tagscan"
)

// maxFrames is how deep pages may lie in one another's attributes.
const maxFrames = 8

// frame writes the text of the page that the current iframe holds in an attribute.
func (c *Converter) frame() {
	page := bytes.Clone(c.scanner.Attribute("srcdoc"))
	if len(page) == 0 {
		page = pageInURL(c.scanner.Attribute("src"))
	}
	if len(page) == 0 {
		return
	}
	if c.frames == maxFrames {
		c.fault = cmp.Or(c.fault, evidence.Limit.Faultf("Frames lie more than %d deep in one another, and the rest were not read.", maxFrames))
		return
	}
	// The frame is a document of its own, so nothing that it leaves open reaches the page.
	scanner := c.scanner
	open := c.openElements
	c.scanner = *tagscan.Of(page)
	c.openElements = openElements{}
	c.frames++
	c.text.Break(tagscan.Paragraph)
	c.scan()
	c.text.Break(tagscan.Paragraph)
	c.frames--
	c.openElements = open
	c.scanner = scanner
}

// pageInURL returns the page in a data: URL that is not in base64. One that is becomes a child.
func pageInURL(address []byte) []byte {
	head, page, _ := bytes.Cut(address, []byte(","))
	if !bytes.HasPrefix(head, []byte("data:text/")) || bytes.HasSuffix(head, []byte(";base64")) {
		return nil
	}
	if unescaped, err := url.PathUnescape(string(page)); err == nil {
		return []byte(unescaped)
	}
	return bytes.Clone(page)
}
