package zipdir

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/subtle"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"custody/shared/evidence"
	"custody/shared/extract/archive/internal/member"
	"custody/shared/internal/bufpool"
)

// unlock tries each password. The quick checks pass 1 wrong password in 256
// (ZipCrypto) or 65,536 (AES), so one that passes is proved on the whole member.
func (m *Member) unlock(data *io.SectionReader) (io.ReadCloser, error) {
	if m.flags&flagStrong != 0 {
		return nil, evidence.Encrypted.Faultf("It uses PKWARE's strong encryption, which cannot be opened.")
	}
	try := m.tryZipCrypto
	refusal := member.Locked()
	if m.aesStrength != 0 {
		try = m.tryAES
	}
	var unproved io.Reader
	for _, password := range m.archive.passwords() {
		plain, err := try(data, password)
		switch fault := evidence.FaultOf(err); {
		case plain == nil:
		case err == nil:
			m.archive.password = password
			return m.expand(plain)
		case fault != nil && fault.Code == evidence.Unsupported:
			refusal = err
		case m.aesStrength != 0 && password != "" && password == m.archive.password:
			// It passed the stronger check and opened a sibling, so this member is damaged rather than locked.
			unproved = io.MultiReader(plain, failing{err})
		default:
			refusal = evidence.Encrypted.Faultf("It is encrypted, and either no password given opens it or it is damaged.")
		}
	}
	if unproved != nil {
		return m.expand(unproved)
	}
	return nil, refusal
}

// passwords returns each password in the encodings that writers use.
func (a *Archive) passwords() []string {
	var all []string
	for _, password := range a.in.Passwords() {
		all = append(all, password)
		for _, enc := range []encoding.Encoding{charmap.CodePage850, charmap.Windows1252, charmap.CodePage866, a.encoding} {
			if enc == nil {
				continue
			}
			if legacy, err := enc.NewEncoder().String(password); err == nil && legacy != password {
				all = append(all, legacy)
			}
		}
	}
	if i := slices.Index(all, a.password); i > 0 {
		all[0], all[i] = all[i], all[0]
	}
	return all
}

// zipCrypto is the traditional PKWARE cipher (6.1).
type zipCrypto [3]uint32

func (k *zipCrypto) update(b byte) {
	k[0] = crc32.IEEETable[byte(k[0])^b] ^ k[0]>>8
	k[1] = (k[1]+k[0]&0xff)*134775813 + 1
	k[2] = crc32.IEEETable[byte(k[2])^byte(k[1]>>24)] ^ k[2]>>8
}

// XORKeyStream only decrypts.
func (k *zipCrypto) XORKeyStream(dst, src []byte) {
	for i, b := range src {
		t := k[2] | 2
		dst[i] = b ^ byte(t*(t^1)>>8)
		k.update(dst[i])
	}
}

// tryZipCrypto and tryAES return no reader if the quick check fails, and
// otherwise the decrypted data with the result of the proof.
func (m *Member) tryZipCrypto(data *io.SectionReader, password string) (io.Reader, error) {
	keys := zipCrypto{0x12345678, 0x23456789, 0x34567890}
	for _, b := range []byte(password) {
		keys.update(b)
	}
	var header [12]byte
	if _, err := data.ReadAt(header[:], 0); err != nil {
		return nil, err
	}
	keys.XORKeyStream(header[:], header[:])
	if check := header[11]; check != byte(m.crc>>24) && (m.flags&flagDescriptor == 0 || check != byte(m.dosTime>>8)) {
		return nil, nil
	}
	plain := func() io.Reader {
		state := keys
		return cipher.StreamReader{S: &state, R: io.NewSectionReader(data, int64(len(header)), data.Size())}
	}
	r, err := m.expand(plain())
	if err == nil {
		defer r.Close()
		_, err = bufpool.Copy(io.Discard, r)
	}
	return plain(), err
}

// tryAES follows WinZip's AE-1 and AE-2 specification.
func (m *Member) tryAES(data *io.SectionReader, password string) (io.Reader, error) {
	const verifierSize, codeSize, rounds = 2, 10, 1000
	keySize := 8 + 8*min(m.aesStrength, 3)
	header := make([]byte, keySize/2+verifierSize)
	size := data.Size() - int64(len(header)) - codeSize
	if _, err := data.ReadAt(header, 0); err != nil || size < 0 {
		return nil, err
	}
	keys, err := pbkdf2.Key(sha1.New, password, header[:keySize/2], rounds, 2*keySize+verifierSize)
	if err != nil || !bytes.HasSuffix(header, keys[2*keySize:]) {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:keySize])
	if err != nil {
		return nil, err
	}
	body := func() io.Reader { return io.NewSectionReader(data, int64(len(header)), size) }
	plain := cipher.StreamReader{S: &winZipCounter{block: block}, R: body()}

	mac := hmac.New(sha1.New, keys[keySize:2*keySize])
	_, err = bufpool.Copy(mac, body())
	var code [codeSize]byte
	if n, _ := data.ReadAt(code[:], data.Size()-codeSize); err != nil || !hmac.Equal(code[:n], mac.Sum(nil)[:codeSize]) {
		return plain, evidence.Corrupt.Faultf("It does not match its authentication code.")
	}
	return plain, nil
}

// winZipCounter is CTR mode with a little-endian counter, which crypto/cipher lacks.
type winZipCounter struct {
	block          cipher.Block
	count          uint64
	counter, slate [aes.BlockSize]byte
	unused         []byte
}

func (c *winZipCounter) XORKeyStream(dst, src []byte) {
	for len(src) > 0 {
		if len(c.unused) == 0 {
			c.count++
			binary.LittleEndian.PutUint64(c.counter[:], c.count)
			c.block.Encrypt(c.slate[:], c.counter[:])
			c.unused = c.slate[:]
		}
		n := subtle.XORBytes(dst, src, c.unused)
		dst = dst[n:]
		src = src[n:]
		c.unused = c.unused[n:]
	}
}
