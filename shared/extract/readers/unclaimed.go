package readers

import (
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"custody/shared/evidence"
)

const unknownMediaType = "application/octet-stream"

// typeOf types a file that no reader claims.
func typeOf(head []byte) evidence.Type {
	mediaType, _, _ := strings.Cut(mimetype.Detect(head).String(), ";")
	return evidence.Type{MediaType: mediaType, Kind: kindOf(mediaType)}
}

func kindOf(mediaType string) evidence.Kind {
	has := func(parts ...string) bool {
		for _, part := range parts {
			if strings.Contains(mediaType, part) {
				return true
			}
		}
		return false
	}
	switch {
	case has("image/", "opendocument.graphics"):
		return evidence.Image
	case has("message/", "ms-outlook"):
		return evidence.Email
	case has("text/calendar"):
		return evidence.Calendar
	case has("text/vcard"):
		return evidence.Contact
	case has("spreadsheet", "ms-excel", "text/csv", "tab-separated", "lotus-1-2-3", "sun.xml.calc", "x-dbf"):
		return evidence.Spreadsheet
	case has("presentation", "ms-powerpoint"):
		return evidence.Presentation
	case has("text/", "/pdf", "word", "opendocument.text", "postscript"),
		has("epub", "ebook", "ms-reader", "visio", "publisher", "onenote", "htmlhelp"):
		return evidence.Document
	case has("/zip", "/gzip", "/lzip", "/zstd", "/zlib", "-compressed", "x-tar", "x-bzip2"),
		has("x-xz", "x-xar", "x-cpio", "x-archive", "/vnd.rar", "/warc"):
		return evidence.Container
	}
	return evidence.Other
}
