// Package legacycrypt opens the encryption of Office 97 to 2003 files
// ([MS-OFFCRYPTO] 2.3.5 to 2.3.7). Its ciphers are weak, and only ever decrypt.
package legacycrypt

import (
	"bytes"
	"crypto/md5"
	"crypto/rc4"
	"crypto/sha1"
	"crypto/subtle"
	"encoding/binary"
	"io"
	"slices"
	"unicode/utf16"

	"custody/shared/evidence"
	"custody/shared/extract/office/ole"
)

// Locked returns the Fault for a file that no password opens.
func Locked() error {
	return evidence.Encrypted.Faultf("It is encrypted, and no password that was given opens it.")
}

// An RC4 derives the key of each block from a verified password.
type RC4 struct {
	secret []byte
	// keyBytes is the CryptoAPI key's length, and 0 for the older scheme.
	keyBytes int64
}

// OpenRC4 tries passwords on an RC4 encryption header (2.3.6.1) or an RC4
// CryptoAPI one (2.3.5.1). It returns nil if none fits.
func OpenRC4(header ole.Data, passwords []string) *RC4 {
	try := tryCryptoAPI
	if header.U16(0) == 1 {
		try = tryOriginal
	}
	for _, password := range passwords {
		wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(password)))
		if key := try(header, wide); key != nil {
			return key
		}
	}
	return nil
}

func tryOriginal(header ole.Data, password []byte) *RC4 {
	const atSalt, atVerifier, truncated, longest = 4, 20, 5, 15
	// Office cuts a longer password short when it encrypts, Word at least.
	for _, attempt := range [...][]byte{password, password[:min(len(password), 2*longest)]} {
		h0 := md5.Sum(attempt)
		h1 := md5.Sum(bytes.Repeat(slices.Concat(h0[:truncated], header.Part(atSalt, 16)), 16))
		key := &RC4{secret: h1[:truncated]}
		check := slices.Clone(header.Part(atVerifier, 32))
		key.Decrypt(0, check)
		if sum := md5.Sum(check.Part(0, 16)); bytes.Equal(sum[:], check.From(16)) {
			return key
		}
	}
	return nil
}

func tryCryptoAPI(header ole.Data, password []byte) *RC4 {
	const atHeaderSize, atHeader, atKeySize = 8, 12, 16
	const atSalt, atVerifier, atVerifierHash = 4, 20, 40
	verifier := header.From(atHeader + header.U32(atHeaderSize))
	h0 := sha1.Sum(slices.Concat([]byte(verifier.Part(atSalt, 16)), password))
	key := &RC4{secret: h0[:], keyBytes: min(max(header.U32(atHeader+atKeySize)/8, 5), 16)}
	check := slices.Concat(verifier.Part(atVerifier, 16), verifier.Part(atVerifierHash, sha1.Size))
	key.Decrypt(0, check)
	if sum := sha1.Sum(check.Part(0, 16)); bytes.Equal(sum[:], check.From(16)) {
		return key
	}
	return nil
}

// Decrypt deciphers data in place from the start of a block's key stream.
func (k *RC4) Decrypt(block int64, data []byte) {
	input := binary.LittleEndian.AppendUint32(slices.Clone(k.secret), uint32(block))
	var key []byte
	if k.keyBytes == 0 {
		sum := md5.Sum(input)
		key = sum[:]
	} else {
		sum := sha1.Sum(input)
		key = sum[:k.keyBytes]
		if k.keyBytes == 5 {
			key = append(key, make([]byte, 11)...)
		}
	}
	cipher, _ := rc4.NewCipher(key) // Every length above is valid.
	cipher.XORKeyStream(data, data)
}

// Blocks deciphers a stream whose key changes every size bytes.
type Blocks struct {
	key       *RC4
	block     int64
	keyStream []byte
}

// Blocks returns the decrypter for one stream.
func (k *RC4) Blocks(size int) *Blocks {
	return &Blocks{key: k, block: -1, keyStream: make([]byte, size)}
}

// DecryptAt deciphers, in place, data that lies at an offset of the stream.
func (b *Blocks) DecryptAt(data []byte, offset int64) {
	for size := int64(len(b.keyStream)); len(data) > 0; {
		if b.block != offset/size {
			b.block = offset / size
			clear(b.keyStream)
			b.key.Decrypt(b.block, b.keyStream)
		}
		n := subtle.XORBytes(data, data, b.keyStream[offset%size:])
		data = data[n:]
		offset += int64(n)
	}
}

// Reader returns r deciphered, but for its first plain bytes.
func (b *Blocks) Reader(r *io.SectionReader, plain int64) *io.SectionReader {
	return io.NewSectionReader(reader{b, r, plain}, 0, r.Size())
}

type reader struct {
	blocks *Blocks
	source io.ReaderAt
	plain  int64
}

func (r reader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.source.ReadAt(p, offset)
	skip := min(max(r.plain-offset, 0), int64(n))
	r.blocks.DecryptAt(p[skip:n], offset+skip)
	return n, err
}
