package ooxml

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"encoding/binary"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/ole"
	"custody/shared/internal/bufpool"
)

// excelPassword protects a workbook that Excel opens without asking.
const excelPassword = "VelvetSweatshop"

// Encrypted returns the reader of encrypted packages ([MS-OFFCRYPTO] 2.3.4).
func Encrypted() extract.Format {
	sniff := func(in *extract.Input) (evidence.Type, bool) {
		typ := evidence.Type{MediaType: "application/x-ooxml-encrypted", Kind: evidence.Document}
		return typ, ole.Root(in).Child("EncryptedPackage").IsStream()
	}
	return extract.Format{Name: "ooxml-encrypted", Version: 2, Sniff: sniff, Read: readEncrypted}
}

// A decrypter decrypts in place the segment with this number.
type decrypter func(segment []byte, number uint32)

// A lock returns the decrypter if the password is right, and otherwise nil.
type lock func(password string) decrypter

func readEncrypted(in *extract.Input, out extract.Output) error {
	root := ole.Root(in)
	decrypt, err := unlock(root.Child("EncryptionInfo").Bytes(1<<20), in.Passwords, out.Meta())
	if err != nil {
		return err
	}
	stream := root.Child("EncryptedPackage")
	plain := &plaintext{source: stream.Open(), decrypt: decrypt, number: -1}
	var size [streamSizeField]byte
	if _, err := plain.source.ReadAt(size[:], 0); err != nil {
		return evidence.Corrupt.Faultf("The encrypted package is empty.")
	}
	held := uint64(plain.source.Size()-streamSizeField) &^ (aes.BlockSize - 1)
	inner, err := extract.NewInput(plain, int64(min(binary.LittleEndian.Uint64(size[:]), held)), in.Name)
	if err != nil {
		return evidence.Corrupt.Faultf("The encrypted package is cut short.")
	}
	id, err := extract.Once(inner, identify)
	if err != nil || id.Kind == "" {
		return out.Child(extract.Child{Locator: "package", Path: in.Name, Size: inner.Size}, func(w io.Writer) error {
			_, err := bufpool.Copy(w, inner.Stream())
			return cmp.Or(err, stream.Damage())
		})
	}
	out.Meta().Type = id.Type
	return cmp.Or(read(inner, out), stream.Damage())
}

func unlock(info []byte, passwords func() []string, meta *evidence.Metadata) (decrypter, error) {
	var open lock
	switch {
	case info == nil:
		return nil, evidence.Encrypted.Faultf("It is protected by rights management, or has lost its key; no password opens it.")
	case bytes.HasPrefix(info, []byte{4, 0, 4, 0}):
		open = agileLock(info)
	default:
		open = standardLock(info)
	}
	if open == nil {
		meta.PasswordProtected = true
		return nil, evidence.Encrypted.Faultf("It is encrypted by a scheme other than AES with a password.")
	}
	if decrypt := open(excelPassword); decrypt != nil {
		return decrypt, nil
	}
	meta.PasswordProtected = true
	for _, password := range passwords() {
		if decrypt := open(password); decrypt != nil {
			return decrypt, nil
		}
	}
	return nil, evidence.Encrypted.Faultf("It is encrypted, and no password of the matter opens it.")
}

// The layout of the EncryptedPackage stream, [MS-OFFCRYPTO] 2.3.4.4 and 2.3.4.15.
const (
	streamSizeField = 8
	segmentSize     = 4096
)

// A plaintext decrypts a package as it is read, and holds one segment.
type plaintext struct {
	source  *io.SectionReader
	decrypt decrypter
	segment [segmentSize]byte
	number  int64
	length  int
}

func (p *plaintext) ReadAt(b []byte, offset int64) (n int, err error) {
	for n < len(b) && offset >= 0 {
		at := offset + int64(n)
		if number := at / segmentSize; number != p.number {
			length, _ := p.source.ReadAt(p.segment[:], streamSizeField+number*segmentSize)
			p.number = number
			p.length = length &^ (aes.BlockSize - 1)
			p.decrypt(p.segment[:p.length], uint32(number))
		}
		if int(at%segmentSize) >= p.length {
			break
		}
		n += copy(b[n:], p.segment[at%segmentSize:p.length])
	}
	if n < len(b) {
		return n, io.EOF
	}
	return n, nil
}
