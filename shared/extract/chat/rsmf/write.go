package rsmf

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"mime"
	"strconv"
	"strings"
	"time"

	"custody/shared/evidence"
)

// A Document is one RSMF file to be written.
type Document struct {
	Manifest
	Subject string
	// Files has one for each attachment in the Manifest.
	Files []File
}

// A File is a member of rsmf.zip. Copy streams its bytes, and is called twice.
type File struct {
	ID   string
	Copy func(io.Writer) error
}

// boundary cannot occur in base64, which both parts are written in.
const boundary = "=_custody_rsmf"

// Write writes d. The bytes depend on d alone, so two exports of one day's
// messages give duplicates. A file that fails is written as far as it could be
// read, and its Fault is returned at the end.
func (d *Document) Write(w io.Writer) error {
	d.Version = version
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriterSize(w, 16<<10)
	d.writeHeader(out)
	// Review platforms take the mail's body for the text that they search.
	_ = writePart(out, "Content-Type: text/plain; charset=utf-8\r\n", func(w io.Writer) error {
		_, err := io.WriteString(w, d.transcript())
		return err
	})
	const zipHeader = "Content-Type: application/zip; name=\"" + zipName + "\"\r\n" +
		"Content-Disposition: attachment; filename=\"" + zipName + "\"\r\n"
	err := writePart(out, zipHeader, d.writeZIP)
	fmt.Fprint(out, "--"+boundary+"--\r\n")
	return cmp.Or(out.Flush(), err)
}

func (d *Document) writeHeader(out io.Writer) {
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(out, "%s: %s\r\n", name, value)
		}
	}
	// First, so that a long list of participants cannot hide what the file is.
	field("X-RSMF-Version", version)
	field("X-RSMF-Generator", "Custody")
	field("X-RSMF-Application", d.Conversations[0].Platform)
	field("X-RSMF-EventCount", strconv.Itoa(len(d.Events)))
	field("X-RSMF-AttachmentCount", strconv.Itoa(len(d.Files)))
	if first, last, _ := d.span(); !first.IsZero() {
		field("X-RSMF-BeginDate", first.Format(time.RFC3339))
		field("X-RSMF-EndDate", last.Format(time.RFC3339))
		field("Date", first.Format(time.RFC1123Z))
	}
	from, to := d.addresses()
	field("From", addressList(from))
	field("To", addressList(to))
	field("Subject", encodeWords(oneLine(d.Subject)))
	field("MIME-Version", "1.0")
	field("Content-Type", `multipart/mixed; boundary="`+boundary+`"`)
	fmt.Fprint(out, "\r\n")
}

// encodeWords writes text that is not plain ASCII as RFC 2047 does, a word to a line.
func encodeWords(text string) string {
	return strings.ReplaceAll(mime.BEncoding.Encode("utf-8", text), "?= =?", "?=\r\n =?")
}

var quoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// addressList writes a name that has no address as an empty group, the one form that RFC 5322 has for it.
func addressList(list []evidence.Address) string {
	var written []string
	for _, a := range list {
		name := encodeWords(a.Name)
		if name == a.Name {
			name = `"` + quoter.Replace(name) + `"`
		}
		if a.Email == "" {
			written = append(written, name+" :;")
		} else {
			written = append(written, name+" <"+oneLine(a.Email)+">")
		}
	}
	return strings.Join(written, ",\r\n ")
}

func writePart(out *bufio.Writer, header string, write func(io.Writer) error) error {
	fmt.Fprint(out, "--"+boundary+"\r\n"+header+"Content-Transfer-Encoding: base64\r\n\r\n")
	encoder := base64.NewEncoder(base64.StdEncoding, &folder{to: out})
	err := write(encoder)
	closed := encoder.Close()
	fmt.Fprint(out, "\r\n")
	return cmp.Or(err, closed)
}

// A folder breaks base64 into the lines of RFC 2045, section 6.8.
type folder struct {
	to     *bufio.Writer
	column int
}

func (f *folder) Write(p []byte) (int, error) {
	const width = 76
	for rest := p; len(rest) > 0; {
		if f.column == width {
			_, _ = f.to.WriteString("\r\n")
			f.column = 0
		}
		n, err := f.to.Write(rest[:min(len(rest), width-f.column)])
		if err != nil {
			return len(p) - len(rest), err
		}
		f.column += n
		rest = rest[n:]
	}
	return len(p), nil
}

func (d *Document) writeZIP(w io.Writer) error {
	var manifest bytes.Buffer
	encoder := json.NewEncoder(&manifest)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(&d.Manifest); err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	err := store(archive, File{ID: ManifestName, Copy: func(w io.Writer) error {
		_, err := w.Write(manifest.Bytes())
		return err
	}})
	for _, file := range d.Files {
		failure := store(archive, file)
		if fault := evidence.FaultOf(failure); fault != nil {
			failure = evidence.Partial.Faultf("One of its attachments could not be read in full. %s", fault.Detail)
		}
		err = cmp.Or(err, failure)
	}
	return cmp.Or(archive.Close(), err)
}

// store adds a member without compressing it, since a compressor's output may change
// with its version. The file is measured first, because some programs refuse a
// stored member whose size comes after it.
func store(archive *zip.Writer, file File) error {
	const utf8Name, firstDOSDate, baseVersion = 0x800, 1<<5 | 1, 20
	measured := measure{Hash32: crc32.NewIEEE()}
	// The second reading meets the same fault at the same byte.
	_ = file.Copy(&measured)
	header := &zip.FileHeader{
		Name: file.ID, Flags: utf8Name, CreatorVersion: baseVersion, ReaderVersion: baseVersion,
		CRC32: measured.Sum32(), CompressedSize64: measured.size, UncompressedSize64: measured.size,
	}
	header.ModifiedDate = firstDOSDate //nolint:staticcheck // CreateRaw ignores the newer field.
	w, err := archive.CreateRaw(header)
	if err != nil {
		return err
	}
	return file.Copy(w)
}

type measure struct {
	hash.Hash32
	size uint64
}

func (m *measure) Write(p []byte) (int, error) {
	m.size += uint64(len(p))
	return m.Hash32.Write(p)
}
