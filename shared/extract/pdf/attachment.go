package pdf

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/pdf/internal/filespec"
	"custody/shared/extract/pdf/pdfium"
)

// maxCopied is the largest document that is searched for the files that PDFium
// does not list. The search holds a copy of it in memory.
const maxCopied = 256 << 20

// attachments is what is known of a document's embedded files.
type attachments struct {
	// reported holds the files that have become children, and count how many there were.
	reported map[fileKey]bool
	count    int

	// searched is set once every object has been searched. Found is then a document
	// that lists all the files, or nil, and streams has the object number of each.
	searched bool
	found    *pdfium.Document
	streams  []int
	// tooLarge is set if the search was needed and could not be made.
	tooLarge bool
}

type fileKey struct {
	name   string
	digest [sha256.Size]byte
}

// An embedded is one file, read out of the document.
type embedded struct {
	child       extract.Child
	description string
	// content is valid until the next call to the document.
	content []byte
	absent  bool
	broken  bool
}

func fetch(doc *pdfium.Document, file pdfium.Attachment) embedded {
	brokenBefore := doc.BrokenStreams()
	e := embedded{description: file.Description()}
	e.child = extract.Child{
		Path:     cmp.Or(strings.ReplaceAll(file.Name(), `\`, "/"), "attachment"),
		Declared: file.MediaType(),
		Modified: parseDate(file.Modified()),
	}
	content, err := file.Content()
	e.content = content
	e.absent = errors.Is(err, pdfium.ErrAbsent)
	e.broken = doc.BrokenStreams() > brokenBefore || doc.Err() != nil
	return e
}

func (e embedded) key() fileKey { return fileKey{e.child.Path, sha256.Sum256(e.content)} }

// attachment reports a file that PDFium lists.
func (r *reading) attachment(locator string, file pdfium.Attachment) error {
	r.lost = r.metDamage() || r.lost
	// It is fetched even if the child is already stored, since an abort bears on our own outcome.
	e := fetch(r.doc, file)
	// Damage met in that fetch is the child's.
	r.metDamage()
	if e.absent {
		// PDFium looks for a stream only under the same key as the name, which writers often mismatch.
		for _, other := range r.unreported(e.child.Path) {
			e = other
			break
		}
	}
	return r.report(locator, e)
}

func (r *reading) report(locator string, e embedded) error {
	r.line(e.description)
	if !e.absent {
		r.files.reported[e.key()] = true
		r.files.count++
	}
	e.child.Locator = locator
	return r.out.Child(e.child, func(w io.Writer) error {
		if e.absent {
			return evidence.Corrupt.Faultf("The PDF names this file but does not hold it.")
		}
		if _, err := w.Write(e.content); err != nil || !e.broken {
			return err
		}
		return evidence.Corrupt.Faultf("The PDF's copy of this file is damaged.")
	})
}

// unlistedAttachments reports the files that hang from anywhere else, such as
// the associated files (AF) of an electronic invoice.
func (r *reading) unlistedAttachments() error {
	if !r.files.searched && countEmbedded(r.in) <= r.files.count {
		return nil
	}
	for stream, e := range r.unreported("") {
		if err := r.report("object/"+strconv.Itoa(stream), e); err != nil {
			return err
		}
	}
	return nil
}

// unreported yields each file that has not become a child, with the number of its
// stream. If name is set, it yields only the files of that name.
func (r *reading) unreported(name string) iter.Seq2[int, embedded] {
	return func(yield func(int, embedded) bool) {
		files := &r.files
		if !files.searched {
			files.searched = true
			r.lost = r.search() != nil || r.lost
		}
		for i, stream := range files.streams {
			if files.found.Refresh() != nil {
				r.lost = true
				return
			}
			file := files.found.Attachment(i)
			if name != "" && strings.ReplaceAll(file.Name(), `\`, "/") != name {
				continue
			}
			if e := fetch(files.found, file); !files.reported[e.key()] && !yield(stream, e) {
				return
			}
		}
	}
}

// search finds every file specification in a plain copy of the document. It then
// opens that copy with a catalog that lists them all, for PDFium to decode.
func (r *reading) search() error {
	if r.in.Size > maxCopied {
		r.files.tooLarge = true
		return nil
	}
	// Reading the pages has changed r.doc, and one of them may be open.
	original, _, err := openOrSalvage(r.runtime, r.in)
	if err != nil {
		return err
	}
	var plain bytes.Buffer
	err = original.Copy(&plain)
	original.Close()
	if err != nil {
		return err
	}
	specs, damage := filespec.Find(plain.Bytes())
	if len(specs) == 0 {
		return damage
	}
	listAll(&plain, specs)
	r.files.found, err = r.runtime.Open(bytes.NewReader(plain.Bytes()), int64(plain.Len()), r.in.Passwords)
	if err != nil {
		return err
	}
	if r.files.found.Rebuilt() {
		// Rebuilding may bring back the original's trailer, and decrypt the files a second time.
		return pdfium.ErrDamaged
	}
	for _, spec := range specs {
		r.files.streams = append(r.files.streams, spec.Stream)
	}
	return damage
}

// listAll appends an update (ISO 32000-1, 7.5.6) whose catalog has these files, and the one page that PDFium insists on.
func listAll(file *bytes.Buffer, specs []filespec.Spec) {
	var previous, size int
	end := file.Bytes()[max(bytes.LastIndex(file.Bytes(), []byte("\ntrailer")), 0):]
	_, _ = fmt.Sscan(string(end[bytes.LastIndex(end, []byte("startxref"))+len("startxref"):]), &previous)
	if match := regexp.MustCompile(`/Size (\d+)`).FindSubmatch(end); match != nil {
		size, _ = strconv.Atoi(string(match[1]))
	}
	catalog := file.Len()
	fmt.Fprintf(file, "%d 0 obj\n<</Type/Catalog/Pages %d 0 R/Names<</EmbeddedFiles<</Names[", size, size+1)
	for i, spec := range specs {
		name := cmp.Or(string(spec.Name), "(attachment)")
		description := cmp.Or(string(spec.Description), "()")
		// PDFium takes the name from UF, and opens the stream under F only if F has a name too.
		fmt.Fprintf(file, "(%09d)<</UF %s/F(attachment)/Desc %s/EF<</F %d 0 R>>>>", i, name, description, spec.Stream)
	}
	file.WriteString("]>>>>>>\nendobj\n")
	pages := file.Len()
	fmt.Fprintf(file, "%d 0 obj\n<</Type/Pages/Count 1/Kids[<</Type/Page>>]>>\nendobj\n", size+1)
	table := file.Len()
	fmt.Fprintf(file, "xref\n%d 2\n%010d 00000 n \n%010d 00000 n \n", size, catalog, pages)
	fmt.Fprintf(file, "trailer<</Size %d/Root %d 0 R/Prev %d>>\nstartxref\n%d\n%%%%EOF\n", size+2, size, previous, table)
}

// countEmbedded estimates how many files are embedded, from the keys that mark them.
// A stream's dictionary is neither compressed nor encrypted, so most can be seen.
func countEmbedded(in *extract.Input) int {
	const chunkSize, overlap = 64 << 10, 32
	keys := [...]string{"/EmbeddedFile", "/Params", "/EF"}
	var counts [len(keys)]int
	chunk := make([]byte, min(in.Size, chunkSize)+overlap)
	for offset := int64(0); offset < in.Size; offset += chunkSize {
		n, _ := in.ReadAt(chunk, offset)
		for k, key := range keys {
			for at := 0; ; {
				i := bytes.Index(chunk[at:n], []byte(key))
				if i < 0 || at+i >= chunkSize {
					break
				}
				at += i + len(key)
				if endsKey(chunk[at:n]) {
					counts[k]++
				}
			}
		}
	}
	return max(counts[0], counts[1], counts[2])
}

// endsKey reports whether the bytes after a name are PDF syntax. Three letters
// alone turn up by chance in compressed data.
func endsKey(after []byte) bool {
	next := bytes.TrimLeft(after, " \r\n")
	for _, follower := range [...]string{"<<", ">>", "/"} {
		if bytes.HasPrefix(next, []byte(follower)) {
			return true
		}
	}
	return len(next) < len(after) && bytes.HasPrefix(bytes.TrimLeft(next, "0123456789"), []byte(" 0 R"))
}
