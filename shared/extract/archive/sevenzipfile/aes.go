package sevenzipfile

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"sync"
	"unicode/utf16"
)

// maxCyclesPower is 32 times the work that 7-Zip asks for.
const maxCyclesPower = 24

// An aesCoder is 7zAES. The library's own writes a short password over the
// folder's IV, so that the folder cannot be opened again once it is proved.
type aesCoder struct {
	coder
	password string
}

// Password implements sevenzip.CryptoReadCloser.
func (c *aesCoder) Password(password string) error {
	c.password = password
	return nil
}

// A keyCache holds the last key, which all the folders of an archive usually share.
type keyCache struct {
	sync.Mutex
	seed  string
	power byte
	key   []byte
}

func (k *keyCache) derive(salt []byte, password string, power byte) []byte {
	seed := append([]byte(nil), salt...)
	for _, unit := range utf16.Encode([]rune(password)) {
		seed = binary.LittleEndian.AppendUint16(seed, unit)
	}
	k.Lock()
	defer k.Unlock()
	if k.key == nil || k.seed != string(seed) || k.power != power {
		hash := sha256.New()
		round := binary.LittleEndian.AppendUint64(seed, 0)
		for i := range uint64(1) << power {
			binary.LittleEndian.PutUint64(round[len(seed):], i)
			hash.Write(round)
		}
		k.seed = string(seed)
		k.power = power
		k.key = hash.Sum(nil)
	}
	return k.key
}

func (k *keyCache) newCoder(properties []byte, _ uint64, sources []io.ReadCloser) (io.ReadCloser, error) {
	if len(sources) != 1 {
		return nil, errCoder
	}
	c := &aesCoder{coder: coder{source: sources[0]}}
	c.open = func(r io.Reader) (io.Reader, error) {
		// The first two bytes hold the work factor and the lengths of the salt and the IV.
		var flags [2]byte
		rest := properties[copy(flags[:], properties):]
		power := flags[0] & 0x3f
		saltSize := int(flags[0]>>7 + flags[1]>>4)
		if power > maxCyclesPower || saltSize > len(rest) {
			return nil, errCoder
		}
		block, err := aes.NewCipher(k.derive(rest[:saltSize], c.password, power))
		if err != nil {
			return nil, err
		}
		var iv [aes.BlockSize]byte
		copy(iv[:], rest[saltSize:])
		return &cbcReader{source: r, mode: cipher.NewCBCDecrypter(block, iv[:])}, nil
	}
	return c, nil
}

type cbcReader struct {
	source io.Reader
	mode   cipher.BlockMode
	buffer [4096]byte
	ready  []byte
}

func (c *cbcReader) Read(p []byte) (int, error) {
	if len(c.ready) == 0 {
		n, err := io.ReadFull(c.source, c.buffer[:])
		n -= n % aes.BlockSize
		if n == 0 || err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, err
		}
		c.ready = c.buffer[:n]
		c.mode.CryptBlocks(c.ready, c.ready)
	}
	n := copy(p, c.ready)
	c.ready = c.ready[n:]
	return n, nil
}
