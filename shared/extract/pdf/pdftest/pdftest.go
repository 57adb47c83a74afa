// Package pdftest builds small PDF files for tests.
package pdftest

import (
	"bytes"
	"compress/zlib"
	"crypto/md5"
	"crypto/rc4"
	"fmt"
	"strings"
)

// A Builder gathers the objects of one file. The zero value is an empty file.
type Builder struct {
	// Catalog and Info are further entries for those dictionaries, in PDF syntax.
	Catalog, Info string
	// Password, if set, encrypts the streams with 40-bit RC4. Strings are not
	// encrypted, so such a file should rely on none.
	Password string

	objects []object
	pages   []string
	files   []string
	// fontless leaves the font /F to the viewer.
	fontless bool
}

type object struct {
	body   string
	stream []byte
}

// Text returns a file with one page for each text. Unlike a Builder's it does not
// hold its font, so it is small, and only PDFium draws it alike on every machine.
func Text(pages ...string) []byte {
	b := Builder{fontless: true}
	for _, text := range pages {
		b.Page(Lines(text), "")
	}
	return b.Bytes()
}

// Lines returns page content that shows ASCII text from the top left, in the font /F.
func Lines(text string) string {
	content := "BT /F 12 Tf 14 TL 72 720 Td\n"
	for line := range strings.SplitSeq(text, "\n") {
		content += "(" + strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`).Replace(line) + ") Tj T*\n"
	}
	return content + "ET\n"
}

// Picture returns page content that draws a picture of this size, in points.
func Picture(width, height int) string {
	return fmt.Sprintf("q %d 0 0 %d 0 0 cm BI /W 2 /H 1 /BPC 8 /CS /G ID 0z EI Q\n", width, height)
}

// Resources is the entry that gives content the font /F.
const Resources = "/Resources<</Font<</F<<" + helvetica + ">>>>>>"

const helvetica = "/Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding"

// The catalog, page tree and information dictionary are objects 1 to 3.
const reserved = 3

// Object adds an object and returns a reference to it. The first is "4 0 R".
func (b *Builder) Object(body string) string { return b.add(object{body: body}) }

func (b *Builder) add(o object) string {
	b.objects = append(b.objects, o)
	return fmt.Sprintf("%d 0 R", reserved+len(b.objects))
}

// Stream adds a compressed stream with these dictionary entries.
func (b *Builder) Stream(entries, data string) string {
	return b.add(object{entries + "/Filter/FlateDecode", deflate(data)})
}

// BrokenStream is Stream with the second half of the compressed bytes lost.
func (b *Builder) BrokenStream(entries, data string) string {
	packed := deflate(data)
	return b.add(object{entries + "/Filter/FlateDecode", packed[:len(packed)/2]})
}

func deflate(data string) []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write([]byte(data))
	_ = w.Close()
	return packed.Bytes()
}

// Page adds a US Letter page with this content and further entries, such as /Annots.
func (b *Builder) Page(content, entries string) { b.PageOf(b.Stream("", content), entries) }

// PageOf is Page for a content stream that was already added.
func (b *Builder) PageOf(stream, entries string) {
	b.pages = append(b.pages, b.Object("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]"+Resources+"/Contents "+stream+entries+">>"))
}

// FileSpec returns the file specification of an embedded stream.
func FileSpec(name, stream string) string {
	return "<</Type/Filespec/F(" + name + ")/EF<</F " + stream + ">>>>"
}

// Attach lists a file specification among the document's embedded files.
func (b *Builder) Attach(spec string) {
	b.files = append(b.files, fmt.Sprintf("(%06d)%s", len(b.files), spec))
}

// Bytes returns the file. Its catalog and page tree come last, as most writers have it.
func (b *Builder) Bytes() []byte {
	all := append([]object{
		{body: "<</Type/Catalog/Pages 2 0 R/Names<</EmbeddedFiles<</Names[" + strings.Join(b.files, "") + "]>>>>" + b.Catalog + ">>"},
		{body: fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(b.pages), strings.Join(b.pages, " "))},
		{body: "<<" + b.Info + ">>"},
	}, b.objects...)
	if !b.fontless {
		all = withFont(all)
	}
	key, encrypt := b.security()
	file, offsets := []byte("%PDF-1.7\n"), make([]int, len(all))
	for n := range all {
		i := (n + reserved) % len(all)
		o := all[i]
		offsets[i] = len(file)
		if o.stream == nil {
			file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, o.body)
			continue
		}
		if key != nil {
			sum := md5.Sum(append(key[:5:5], byte(i+1), byte((i+1)>>8), byte((i+1)>>16), 0, 0))
			o.stream = crypt(sum[:10], o.stream)
		}
		file = fmt.Appendf(file, "%d 0 obj\n<<%s/Length %d>>\nstream\n%s\nendstream\nendobj\n", i+1, o.body, len(o.stream), o.stream)
	}
	table := len(file)
	file = fmt.Appendf(file, "xref\n0 %d\n0000000000 65535 f \n", len(all)+1)
	for _, offset := range offsets {
		file = fmt.Appendf(file, "%010d 00000 n \n", offset)
	}
	return fmt.Appendf(file, "trailer\n<</Size %d/Root 1 0 R/Info 3 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", len(all)+1, encrypt, table)
}

// security returns the file key and trailer entries of the standard security
// handler's revision 2 (ISO 32000-1, 7.6.3, algorithms 2 to 4).
func (b *Builder) security() (key []byte, entries string) {
	if b.Password == "" {
		return nil, ""
	}
	const (
		padding = "\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08" +
			"\x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a"
		permissions = "\xfc\xff\xff\xff"
		id          = "0123456789abcdef"
	)
	padded := (b.Password + padding)[:len(padding)]
	ownerKey := md5.Sum([]byte(padded))
	owner := crypt(ownerKey[:5], []byte(padded))
	sum := md5.Sum([]byte(padded + string(owner) + permissions + id))
	user := crypt(sum[:5], []byte(padding))
	return sum[:5], fmt.Sprintf("/ID[(%s)(%[1]s)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%x>/U<%x>>>", id, owner, user)
}

func crypt(key, data []byte) []byte {
	cipher, _ := rc4.NewCipher(key) // fails only for a key of no or over 256 bytes
	out := make([]byte, len(data))
	cipher.XORKeyStream(out, data)
	return out
}
