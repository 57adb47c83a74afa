package pdf

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"custody/shared/extract"
	"custody/shared/extract/pdf/pdfium"
)

// tail returns the end of the file, without the padding that transfers add.
func tail(in *extract.Input) []byte {
	const size = 16 << 10
	end := make([]byte, min(in.Size, size))
	n, _ := in.ReadAt(end, in.Size-int64(len(end)))
	return bytes.TrimRight(end[:n], "\x00\x1a\t\r\n ")
}

// cutShort reports whether the file stops before its last trailer. PDFium says
// nothing of that if it finds an earlier revision, or enough objects to go on.
func cutShort(in *extract.Input, rebuilt bool) bool {
	end := tail(in)
	last := max(bytes.LastIndex(end, []byte("startxref")), bytes.LastIndex(end, []byte("%%EOF")))
	if last < 0 {
		return rebuilt && len(end) > 0
	}
	return bytes.Contains(end[last:], []byte(" 0 obj"))
}

func firstPageLoads(doc *pdfium.Document) bool {
	page, err := doc.Page(0)
	if err == nil {
		page.Close()
	}
	return err == nil
}

// salvage opens a file that has lost its trailer, or returns nil. PDFium can
// rebuild the cross-reference table but must be told of the catalog, so it is
// shown the file with a new ending: one that names the old catalog, or failing
// that a new catalog of the pages that are left.
func salvage(runtime *pdfium.Runtime, in *extract.Input) *pdfium.Document {
	// The new objects' numbers are the highest that PDFium accepts.
	const newCatalog, newPages = 4<<20 - 2, 4<<20 - 1
	catalog, pages := findObjects(in)
	var endings []string
	if catalog > 0 {
		endings = append(endings, fmt.Sprintf("trailer<</Root %d 0 R>>", catalog))
	}
	if len(pages) > 0 {
		var kids []byte
		for _, page := range pages {
			kids = fmt.Appendf(kids, "%d 0 R ", page)
		}
		endings = append(endings, fmt.Sprintf(
			"%d 0 obj<</Type/Catalog/Pages %d 0 R>>endobj\n%[2]d 0 obj<</Type/Pages/Count %d/Kids[%s]>>endobj\ntrailer<</Root %[1]d 0 R>>",
			newCatalog, newPages, len(pages), kids))
	}
	for _, ending := range endings {
		// The ending first closes whatever the cut left open.
		file := mended{in, []byte("\n)>]>>\nendstream\nendobj\n" + ending + "\nstartxref\n1\n%%EOF\n")}
		if doc, err := runtime.Open(file, in.Size+int64(len(file.ending)), in.Passwords); err == nil {
			if firstPageLoads(doc) {
				return doc
			}
			doc.Close()
		}
	}
	return nil
}

// findObjects returns the numbers of the last catalog and of the pages, among
// the objects that are not inside object streams.
func findObjects(in *extract.Input) (catalog int, pages []int) {
	const chunkSize, overlap, maxPages = 1 << 20, 64, 100_000
	marker := regexp.MustCompile(`^(?:\s(\d{1,7})\s+0\s+obj|/Type\s*/(Page|Catalog)\b)`)
	chunk := make([]byte, min(in.Size, chunkSize)+overlap)
	object, seen := 0, map[int]bool{0: true}
	for at := int64(0); at < in.Size; at += chunkSize {
		n, _ := in.ReadAt(chunk, at)
		for i := range min(n-1, chunkSize) {
			// The expression is too slow to be tried at every byte.
			if c, next := chunk[i], chunk[i+1]; (c != '/' || next != 'T') && (c > ' ' || next < '1' || next > '9') {
				continue
			}
			switch match := marker.FindSubmatch(chunk[i:min(n, i+overlap)]); {
			case match == nil:
			case match[1] != nil:
				object, _ = strconv.Atoi(string(match[1]))
			case string(match[2]) == "Catalog":
				catalog = object
			case !seen[object] && len(pages) < maxPages:
				seen[object] = true
				pages = append(pages, object)
			}
		}
	}
	return catalog, pages
}

// mended is a file followed by a new ending.
type mended struct {
	in     *extract.Input
	ending []byte
}

func (m mended) ReadAt(p []byte, at int64) (n int, err error) {
	if own := min(m.in.Size-at, int64(len(p))); own > 0 {
		n, err = m.in.ReadAt(p[:own], at)
		if n < int(own) {
			return n, err
		}
	}
	n += copy(p[n:], m.ending[min(max(at-m.in.Size, 0), int64(len(m.ending))):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}
