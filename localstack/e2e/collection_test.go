package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// files maps paths to contents.
type files map[string]string

// write puts the files in a new folder.
func (f files) write(t *testing.T) string {
	dir := t.TempDir()
	for path, content := range f {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600))
	}
	return dir
}

// hashList writes what sha256sum would say of the files, and returns its path.
func (f files) hashList(t *testing.T) string {
	var list strings.Builder
	for _, path := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(&list, "%x  %s\n", sha256.Sum256([]byte(f[path])), path)
	}
	return filepath.Join(files{"SHA256SUMS": list.String()}.write(t), "SHA256SUMS")
}

func (f files) zip(t *testing.T) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, path := range slices.Sorted(maps.Keys(f)) {
		member, err := w.Create(path)
		must(t, err)
		_, err = io.WriteString(member, f[path])
		must(t, err)
	}
	must(t, w.Close())
	return archive.String()
}

// notes returns n small files that all differ.
func notes(folder string, n int) files {
	f := files{}
	for i := range n {
		f[fmt.Sprintf("%s/note %04d.txt", folder, i)] = fmt.Sprintf("Note %d of %s: the shipment left on time.\n", i, folder)
	}
	return f
}

// noise returns bytes that no reader claims and nothing compresses.
func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, seed))).Read(data[4:])
	return data
}

// mail returns a message with headers of an everyday length.
func mail(n int, to, attachment string) string {
	head := fmt.Sprintf("From: Alice Marchetti <alice.marchetti@northwind.example>\nTo: %s\nCc: Legal Department <legal@northwind.example>\n"+
		"Subject: RE: Revised delivery schedule for the Rotterdam order, no. %d\nDate: Tue, 05 Mar 2024 09:%02d:00 +0100\n"+
		"Message-ID: <%x@mail.northwind.example>\nMIME-Version: 1.0\n", to, n, n%60, noise(n, 20))
	body := fmt.Sprintf("Content-Type: text/plain; charset=utf-8\n\nPlease confirm order %d by Friday.\n", n)
	if attachment == "" {
		return head + body
	}
	return head + "Content-Type: multipart/mixed; boundary=b\n\n--b\n" + body + "--b\nContent-Type: application/zip\n" +
		"Content-Disposition: attachment; filename=papers.zip\nContent-Transfer-Encoding: base64\n\n" +
		base64.StdEncoding.EncodeToString([]byte(attachment)) + "\n--b--\n"
}

const recipients = "Bob Okonkwo <bob.okonkwo@contoso.example>, Chen Wei <chen.wei@contoso.example>"

func mailbox(n int) string {
	var box strings.Builder
	for i := range n {
		box.WriteString("From alice@northwind.example Tue Mar  5 09:00:00 2024\n" + mail(i, recipients, "") + "\n")
	}
	return box.String()
}

// pdf is a page with one line of text.
const pdf = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Contents 4 0 R
/Resources<</Font<</F <</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 44>> stream
BT /F 12 Tf 20 50 Td (Signed contract) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF
`

// mixed returns a collection that takes each of the adapters' paths: nested and
// repeated children, awkward keys, an object in several parts, and a row too
// large for DynamoDB.
func mixed(t *testing.T) files {
	papers := files{"inner.zip": notes("inner", 3).zip(t), "terms.html": "<html><title>Terms</title><p>Net 30 days.</p></html>"}.zip(t)
	var everyone []string
	for i := range 6000 {
		everyone = append(everyone, fmt.Sprintf("%x@contoso.example", noise(i, 20)))
	}
	f := files{
		"alice/first.eml": mail(100, recipients, papers), "alice/second.eml": mail(101, recipients, papers),
		"alice/to everyone.eml": mail(102, strings.Join(everyone, ",\n "), ""), "alice/inbox.mbox": mailbox(12),
		"bob/a+b %20 é&=?.txt": "An awkward name.\n", "bob/empty.txt": "", "bob/cut.zip": papers[:len(papers)/2],
		"bob/disk.bin": string(noise(0, 17<<20)),
	}
	maps.Copy(f, notes("carol", 15))
	return f
}

func mailPath(n int) string {
	return fmt.Sprintf("alice.marchetti/Outlook/2024/%02d/message %05d.eml", n/500, n)
}
