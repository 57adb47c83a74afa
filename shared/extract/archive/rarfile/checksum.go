package rarfile

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
)

// A member of a RAR 5 archive may have a BLAKE2sp digest in place of a CRC. The
// library passes over that record, so the headers are read a second time for it.
// Names are those of the RAR 5 technote.

// A checksum is what a file header's extra records say of the member's bytes.
type checksum struct {
	// digest is nil if the member has none.
	digest []byte
	// keyed is set if the digest was put through HMAC, so as to say nothing to someone with no password.
	keyed *keyDerivation
}

// A keyDerivation is the salt, and the binary logarithm of the count of PBKDF2's rounds.
type keyDerivation struct {
	salt     string
	logCount byte
}

// The keys are PBKDF2's output after its count of rounds, and after 16 more.
const cipherKeyRounds, hashKeyRounds = 0, 16

// A keyCache holds the key last derived. An archive uses one salt for all its members.
type keyCache struct {
	of  keyRequest
	key []byte
}

type keyRequest struct {
	keyDerivation
	password    string
	extraRounds int
}

func (c *keyCache) derive(request keyRequest) (key []byte, err error) {
	const maxLogCount = 24
	if request.logCount > maxLogCount {
		return nil, errHeader
	}
	if c.key == nil || c.of != request {
		c.of = request
		c.key, err = pbkdf2.Key(sha256.New, request.password, []byte(request.salt), 1<<request.logCount+request.extraRounds, sha256.Size)
	}
	return c.key, err
}

var errHeader = errors.New("a header is damaged")

// A checksumReader walks the file headers, in step with the library.
type checksumReader struct {
	volumes *volumes
	// file is the volume with this index.
	file  *io.SectionReader
	index int
	// password opens the headers, and headerCipher is set once they are known to be encrypted.
	password     string
	headerCipher cipher.Block
	keys         keyCache
	// at is the offset of the next header, and files counts the file headers before it.
	at, files int64
}

// find returns the checksum of an entry. Each index must be greater than the last.
func (r *checksumReader) find(index int64) (checksum, error) {
	const hasExtra, hasData, continued, continues = 1, 2, 8, 16
	for {
		header, err := r.nextHeader()
		if err != nil {
			return checksum{}, err
		}
		kind := header.vint()
		flags := header.vint()
		var extraSize uint64
		if flags&hasExtra != 0 {
			extraSize = header.vint()
		}
		if flags&hasData != 0 {
			r.at += int64(min(header.vint(), uint64(r.file.Size())))
		}
		switch kind {
		case encryptionHeader:
			err = r.beginEncryption(header)
		case endHeader:
			err = r.nextVolume()
		case fileHeader:
			if flags&continued == 0 {
				r.files++
			}
			// Only the last header of a split member has the digest of the whole.
			if r.files > index && flags&continues == 0 {
				return parseExtra(header[uint64(len(header))-min(extraSize, uint64(len(header))):]), nil
			}
		}
		if err != nil {
			return checksum{}, err
		}
	}
}

func (r *checksumReader) nextVolume() error {
	file, err := r.volumes.get(r.index + 1)
	if err != nil {
		return err
	}
	r.file = file
	r.index++
	r.at = int64(len(signature5))
	r.headerCipher = nil
	return nil
}

func (r *checksumReader) beginEncryption(header record) error {
	header.vint() // The version.
	header.vint() // The flags.
	key, err := r.keys.derive(keyRequest{keyDerivation: header.keyDerivation(), password: r.password, extraRounds: cipherKeyRounds})
	if err == nil {
		r.headerCipher, err = aes.NewCipher(key)
	}
	return err
}

// nextHeader returns what follows the header's checksum and size. It checks that checksum, because
// it reaches the later volumes of a split member before the library does.
func (r *checksumReader) nextHeader() (record, error) {
	const maxHeader = 2 << 20
	start, _, err := r.read(aes.BlockSize)
	if err != nil || len(start) <= crcSize {
		return nil, errHeader
	}
	size, width := binary.Uvarint(start[crcSize:])
	if width <= 0 || size > maxHeader {
		return nil, errHeader
	}
	length := crcSize + width + int(size)
	whole, stored, err := r.read(length)
	if err != nil || len(whole) < length || crc32.ChecksumIEEE(whole[crcSize:length]) != binary.LittleEndian.Uint32(whole) {
		return nil, errHeader
	}
	r.at += stored
	return whole[crcSize+width : length], nil
}

// read returns about n bytes from the start of the next header, and the room that they take in the file.
func (r *checksumReader) read(n int) (plain []byte, stored int64, err error) {
	if r.headerCipher == nil {
		plain, err = io.ReadAll(io.NewSectionReader(r.file, r.at, int64(n)))
		return plain, int64(n), err
	}
	// An encrypted header follows an initialisation vector of its own, and is padded to whole blocks.
	data := make([]byte, aes.BlockSize+(n+aes.BlockSize-1)/aes.BlockSize*aes.BlockSize)
	if _, err := io.ReadFull(io.NewSectionReader(r.file, r.at, int64(len(data))), data); err != nil {
		return nil, 0, err
	}
	plain = data[aes.BlockSize:]
	cipher.NewCBCDecrypter(r.headerCipher, data[:aes.BlockSize]).CryptBlocks(plain, plain)
	return plain, int64(len(data)), nil
}

func parseExtra(extra record) (sum checksum) {
	const encryptionRecord, hashRecord, tweakedChecksums, blake2 = 1, 2, 2, 0
	for len(extra) > 0 {
		fields := record(extra.take(extra.vint()))
		switch fields.vint() {
		case encryptionRecord:
			fields.vint() // The version.
			if fields.vint()&tweakedChecksums != 0 {
				sum.keyed = new(fields.keyDerivation())
			}
		case hashRecord:
			if fields.vint() == blake2 {
				sum.digest = fields.take(blakeSize)
			}
		}
	}
	return sum
}

// matches reports whether a member's digest is the one in its header.
func (r *checksumReader) matches(sum checksum, digest []byte, password string) bool {
	if sum.keyed != nil {
		key, err := r.keys.derive(keyRequest{keyDerivation: *sum.keyed, password: password, extraRounds: hashKeyRounds})
		if err != nil {
			return false
		}
		mac := hmac.New(sha256.New, key)
		mac.Write(digest)
		digest = mac.Sum(nil)
	}
	return hmac.Equal(digest, sum.digest)
}

// A record is read from its start. Past its end, numbers are 0 and bytes are missing.
type record []byte

func (r *record) vint() uint64 {
	value, width := binary.Uvarint(*r)
	if width <= 0 {
		*r = nil
		return 0
	}
	*r = (*r)[width:]
	return value
}

func (r *record) take(n uint64) []byte {
	taken := (*r)[:min(n, uint64(len(*r)))]
	*r = (*r)[len(taken):]
	return taken
}

func (r *record) keyDerivation() (k keyDerivation) {
	const saltSize = 16
	if count := r.take(1); len(count) == 1 {
		k.logCount = count[0]
	}
	k.salt = string(r.take(saltSize))
	return k
}
