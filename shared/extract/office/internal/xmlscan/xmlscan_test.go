package xmlscan_test

import (
	"strings"
	"testing"

	"custody/shared/extract/office/internal/xmlscan"
)

func FuzzScan(f *testing.F) {
	f.Add(`<?xml version="1.0" encoding="windows-1252"?><w:a r:id='1&amp;&#x41;' xmlns:id="x"><b/>c&lt;<![CDATA[d]]><!--e--></w:a>`)
	f.Add("\xff\xfe<\x00a\x00/\x00>\x00")
	f.Add(`<a><b id="cut`)
	f.Fuzz(func(t *testing.T, document string) {
		var starts, ends int
		err := xmlscan.Scan(strings.NewReader(document), func(s *xmlscan.Scanner) {
			for s.Next() {
				switch s.Kind {
				case xmlscan.Start:
					starts++
					s.Attr("id")
					s.PrefixedAttr("id")
					for range s.Values() {
						continue
					}
				case xmlscan.End:
					ends++
				case xmlscan.Text:
					s.Text()
				}
			}
		})
		if err == nil && (starts == 0 || starts != ends) {
			t.Errorf("a document of %d start tags and %d end tags passed as whole", starts, ends)
		}
	})
}
