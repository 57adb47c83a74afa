// Package sample makes up evidence for the demo, the benchmarks and tests. The
// same arguments always give the same bytes.
package sample

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A File is a name, with "/" between folders, and its content.
type File struct {
	Name string
	Data []byte
}

func start() time.Time { return time.Date(2024, 1, 8, 9, 0, 0, 0, time.UTC) }

// Write puts files under dir.
func Write(dir string, files ...File) error {
	for _, file := range files {
		path := filepath.Join(dir, filepath.FromSlash(file.Name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, file.Data, 0o644); err != nil {
			return err
		}
		if err := os.Chtimes(path, start(), start()); err != nil {
			return err
		}
	}
	return nil
}

// ZIP returns an archive of files.
func ZIP(files ...File) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	// Writing to memory cannot fail.
	for _, file := range files {
		member, _ := w.CreateHeader(&zip.FileHeader{Name: file.Name, Method: zip.Deflate, Modified: start()})
		_, _ = member.Write(file.Data)
	}
	w.Close()
	return b.Bytes()
}

// lockedZIP returns an archive of one file under ZipCrypto (APPNOTE 6.1).
func lockedZIP(file File, password string) []byte {
	keys := [3]uint32{0x12345678, 0x23456789, 0x34567890}
	update := func(c byte) {
		keys[0] = crc32.IEEETable[byte(keys[0])^c] ^ keys[0]>>8
		keys[1] = (keys[1]+keys[0]&0xff)*134775813 + 1
		keys[2] = crc32.IEEETable[byte(keys[2])^byte(keys[1]>>24)] ^ keys[2]>>8
	}
	for _, c := range []byte(password) {
		update(c)
	}
	sum := crc32.ChecksumIEEE(file.Data)
	data := slices.Concat([]byte("eleven salt"), []byte{byte(sum >> 24)}, file.Data)
	for i, c := range data {
		k := keys[2]&0xffff | 2
		data[i] ^= byte(k * (k ^ 1) >> 8)
		update(c)
	}
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	member, _ := w.CreateRaw(&zip.FileHeader{
		Name: file.Name, Flags: 1, CRC32: sum, CompressedSize64: uint64(len(data)), UncompressedSize64: uint64(len(file.Data)),
	})
	_, _ = member.Write(data)
	w.Close()
	return b.Bytes()
}

// Prose returns about size bytes of lines of words, which differ with seed.
func Prose(seed, size int) []byte {
	words := strings.Fields(`the pump order valve invoice delivery late contract price meeting please confirm attached
		schedule quarter supplier warranty test report we they agreed before after review draft final site of and to`)
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	text := make([]byte, 0, size+100)
	for len(text) < size {
		for range 11 {
			text = append(append(text, words[random.IntN(len(words))]...), ' ')
		}
		text = fmt.Appendf(text, "%d.\r\n", random.IntN(100000))
	}
	return text
}

// Mail returns mail number i, of about 2 KB, which is unlike any other.
func Mail(i int) []byte {
	return mail(fmt.Sprint("m", i), "Ada Marsh <ada@example.com>", "Bo Lindqvist <bo@example.net>", fmt.Sprint("Order ", i),
		start().Add(time.Duration(i)*time.Minute), string(Prose(i, 1700)))
}

func mail(id, from, to, subject string, sent time.Time, body string, attachments ...File) []byte {
	m := fmt.Appendf(nil, "From: %s\r\nTo: %s\r\nSubject: %s\r\nDate: %s\r\nMessage-ID: <%s@example.com>\r\nMIME-Version: 1.0\r\n",
		from, to, subject, sent.Format(time.RFC1123Z), id)
	text := "Content-Type: text/plain; charset=utf-8\r\n\r\n" + body + "\r\n"
	if len(attachments) == 0 {
		return append(m, text...)
	}
	m = append(m, "Content-Type: multipart/mixed; boundary=part\r\n\r\n--part\r\n"+text...)
	for _, file := range attachments {
		m = fmt.Appendf(m, "--part\r\nContent-Type: application/octet-stream\r\nContent-Disposition: attachment; filename=%q\r\n"+
			"Content-Transfer-Encoding: base64\r\n\r\n", file.Name)
		for line := range slices.Chunk(file.Data, 57) {
			m = append(base64.StdEncoding.AppendEncode(m, line), "\r\n"...)
		}
	}
	return append(m, "--part--\r\n"...)
}

// MboxEntry returns a mail as one entry of a mailbox.
func MboxEntry(mail []byte) []byte {
	return slices.Concat([]byte("From ada@example.com Mon Jan  8 09:00:00 2024\r\n"), mail, []byte("\r\n"))
}
