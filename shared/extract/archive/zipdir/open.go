package zipdir

import (
	"compress/bzip2"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract/archive/internal/decompress"
	"custody/shared/extract/archive/internal/member"
	"custody/shared/internal/bufpool"
)

// Compression methods (4.4.5).
const (
	methodStore     = 0
	methodShrink    = 1
	methodImplode   = 6
	methodDeflate   = 8
	methodDeflate64 = 9
	methodBzip2     = 12
	methodLZMA      = 14
	methodOldZstd   = 20
	methodZstd      = 93
	methodXZ        = 95
	methodAES       = 99
)

// Encrypted reports whether the member needs a password.
func (m *Member) Encrypted() bool { return m.flags&flagEncrypted != 0 }

// Open returns the member's bytes, which end in a Fault in place of io.EOF if
// their length or checksum is wrong. If the member is encrypted, Open has
// proved the password, and its Fault is Encrypted when there is none.
func (m *Member) Open() (io.ReadCloser, error) {
	data, err := m.data()
	switch {
	case err != nil:
		return nil, err
	case m.Encrypted():
		return m.unlock(data)
	}
	return m.expand(data)
}

// WriteTo streams the member's bytes to w.
func (m *Member) WriteTo(w io.Writer) (int64, error) {
	r, err := m.Open()
	if err != nil {
		return 0, err
	}
	defer r.Close()
	return bufpool.Copy(w, r)
}

// data returns the bytes as they are stored.
func (m *Member) data() (*io.SectionReader, error) {
	switch {
	case m.elsewhere:
		return nil, evidence.Corrupt.Faultf("It lies in another part of a multi-volume archive.")
	case m.overlaps:
		return nil, evidence.Limit.Faultf("It shares its bytes with other members, as in a decompression bomb.")
	}
	f := record(m.archive.in, m.offset, localSignature, localSize)
	if f == nil {
		return nil, evidence.Corrupt.Faultf("It is not where the archive's directory says.")
	}
	nameLength, extraLength := new(Member).readShared(&f)
	return io.NewSectionReader(m.archive.in, m.offset+int64(localSize+nameLength+extraLength), m.packed), nil
}

type memberReader struct {
	member.Checked
	decoder io.Reader
}

func (r *memberReader) Close() error {
	if closer, ok := r.decoder.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

func (m *Member) expand(data io.Reader) (io.ReadCloser, error) {
	decoder, err := m.decoder(data)
	if err != nil {
		return nil, member.Damaged(err)
	}
	r := &memberReader{member.Checked{R: decoder, Size: m.Size, CRC: m.crc, HasCRC: !m.noCRC}, decoder}
	if m.Size < 0 {
		r.R = io.MultiReader(decoder, failing{evidence.Corrupt.Faultf("Its length and checksum are lost, so it may be incomplete.")})
	}
	return r, nil
}

func (m *Member) decoder(data io.Reader) (io.Reader, error) {
	if m.packed == 0 {
		return data, nil
	}
	switch m.method {
	case methodStore:
		return data, nil
	case methodShrink:
		return decompress.Shrink(data, m.Size), nil
	case methodImplode:
		return decompress.Implode(data, m.flags&flagLargeWindow != 0, m.flags&flagLiteralTree != 0, m.Size), nil
	case methodDeflate:
		return decompress.Deflate(data), nil
	case methodDeflate64:
		return decompress.Deflate64(data), nil
	case methodBzip2:
		return bzip2.NewReader(data), nil
	case methodLZMA:
		var header [9]byte // A version, a length and the properties (5.8.8).
		if _, err := io.ReadFull(data, header[:]); err != nil {
			return nil, err
		}
		return decompress.LZMA(data, header[4:], m.Size)
	case methodZstd, methodOldZstd:
		return decompress.Zstd(data)
	case methodXZ:
		return decompress.XZ(data), nil
	}
	return nil, evidence.Unsupported.Faultf("It is compressed with ZIP method %d, for which there is no decoder.", m.method)
}
