package htmltext

import (
	"bytes"

	"custody/shared/extract/internal/tagscan"
)

// maxLinks bounds the bytes of addresses that wait for the end of the page.
const maxLinks = 1 << 20

// link notes where the current tag leads, unless that is within the page's own site.
func (c *Converter) link() {
	address := bytes.TrimSpace(c.scanner.Attribute("href"))
	scheme, _, _ := bytes.Cut(address[:min(len(address), len("mailto:"))], []byte(":"))
	switch string(bytes.ToLower(scheme)) {
	case "http", "https", "ftp", "file", "mailto", "tel", "notes":
	default:
		if !bytes.HasPrefix(address, []byte(`\\`)) {
			return
		}
	}
	switch {
	case c.linked[string(address)]:
	case len(c.info.Links) > maxLinks:
		c.text.Break(tagscan.Space)
		c.text.Add(address, false)
		c.text.Break(tagscan.Space)
	default:
		if c.linked == nil {
			c.linked = map[string]bool{}
		}
		c.linked[string(address)] = true
		c.info.Links = append(append(c.info.Links, address...), '\n')
	}
}
