package ooxml

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"hash"
	"slices"
	"strings"
	"unicode/utf16"

	"custody/shared/extract/office/internal/xmlscan"
)

func digest(h hash.Hash, pieces ...[]byte) []byte {
	h.Reset()
	for _, piece := range pieces {
		h.Write(piece)
	}
	return h.Sum(nil)
}

// stretch hashes a password as both schemes do, [MS-OFFCRYPTO] 2.3.4.7 and 2.3.4.11.
func stretch(h hash.Hash, salt []byte, password string, spinCount int) []byte {
	var wide []byte
	for _, unit := range utf16.Encode([]rune(password)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	state := append(make([]byte, 4), digest(h, salt, wide)...)
	for i := range spinCount {
		binary.LittleEndian.PutUint32(state, uint32(i))
		h.Reset()
		h.Write(state)
		h.Sum(state[:4])
	}
	return state[4:]
}

// fit cuts or pads b to size bytes.
func fit(b []byte, size int) []byte {
	return slices.Concat(b, bytes.Repeat([]byte{0x36}, size))[:size]
}

// standardLock reads a Standard EncryptionInfo stream, [MS-OFFCRYPTO] 2.3.4.5.
func standardLock(info []byte) lock {
	const aes128, aes256, spinCount = 0x660e, 0x6610, 50000
	var header struct{ Version, Flags, Size, HeaderFlags, SizeExtra, AlgID, AlgIDHash, KeySize uint32 }
	var verifier struct {
		SaltSize       uint32
		Salt, Verifier [16]byte
		HashSize       uint32
		Hash           [32]byte
	}
	const beforeHeader = 12
	if _, err := binary.Decode(info, binary.LittleEndian, &header); err != nil ||
		header.AlgID < aes128 || header.AlgID > aes256 || header.KeySize > 256 || int64(header.Size) > int64(len(info)-beforeHeader) {
		return nil
	}
	if _, err := binary.Decode(info[beforeHeader+header.Size:], binary.LittleEndian, &verifier); err != nil {
		return nil
	}
	return func(password string) decrypter {
		h := sha1.New()
		final := digest(h, stretch(h, verifier.Salt[:], password, spinCount), make([]byte, 4))
		var key []byte
		for _, fill := range []byte{0x36, 0x5c} {
			pad := bytes.Repeat([]byte{fill}, sha1.BlockSize)
			for i, b := range final {
				pad[i] ^= b
			}
			key = append(key, digest(h, pad)...)
		}
		block, err := aes.NewCipher(key[:header.KeySize/8])
		if err != nil {
			return nil
		}
		decrypt := func(b []byte, _ uint32) {
			for chunk := range slices.Chunk(b, aes.BlockSize) {
				block.Decrypt(chunk, chunk)
			}
		}
		v := verifier
		decrypt(v.Verifier[:], 0)
		decrypt(v.Hash[:], 0)
		if !bytes.HasPrefix(v.Hash[:], digest(h, v.Verifier[:])) {
			return nil
		}
		return decrypt
	}
}

// agileParameters are the attributes that keyData and encryptedKey share.
type agileParameters struct {
	hash    hash.Hash
	salt    []byte
	keySize int
}

func decodeAttr(s *xmlscan.Scanner, name string) []byte {
	b, _ := base64.StdEncoding.AppendDecode(nil, s.Attr(name)) // A bad value fails the verifier.
	return b
}

// parametersOf leaves hash nil for a scheme that we do not know.
func parametersOf(s *xmlscan.Scanner) agileParameters {
	p := agileParameters{salt: decodeAttr(s, "saltValue"), keySize: s.Int("keyBits", 0) / 8}
	hashes := map[string]func() hash.Hash{
		"MD5": md5.New, "SHA1": sha1.New, "SHA256": sha256.New, "SHA384": sha512.New384, "SHA512": sha512.New,
	}
	newHash := hashes[strings.ReplaceAll(string(s.Attr("hashAlgorithm")), "-", "")]
	if newHash != nil && p.keySize > 0 && p.keySize <= 32 &&
		string(s.Attr("cipherAlgorithm")) == "AES" && string(s.Attr("cipherChaining")) == "ChainingModeCBC" {
		p.hash = newHash()
	}
	return p
}

// agileLock reads an Agile EncryptionInfo stream, [MS-OFFCRYPTO] 2.3.4.10 to 2.3.4.15.
func agileLock(info []byte) lock {
	const maxSpinCount, beforeXML = 10_000_000, 8
	var data, key agileParameters
	var input, value, secret []byte
	var spinCount int
	// What damage leaves out fails the checks below.
	_ = xmlscan.Scan(bytes.NewReader(info[min(beforeXML, len(info)):]), func(s *xmlscan.Scanner) {
		for s.NextStart() {
			if s.Is("keyData") {
				data = parametersOf(s)
			} else if s.Is("encryptedKey") && s.Attr("spinCount") != nil {
				key = parametersOf(s)
				spinCount = s.Int("spinCount", 0)
				input = decodeAttr(s, "encryptedVerifierHashInput")
				value = decodeAttr(s, "encryptedVerifierHashValue")
				secret = decodeAttr(s, "encryptedKeyValue")
			}
		}
	})
	if data.hash == nil || key.hash == nil || spinCount > maxSpinCount {
		return nil
	}
	return func(password string) decrypter {
		stretched := stretch(key.hash, key.salt, password, spinCount)
		open := func(blockKey string, sealed []byte, size int) []byte {
			block, err := aes.NewCipher(fit(digest(key.hash, stretched, []byte(blockKey)), key.keySize))
			if err != nil {
				return nil
			}
			plain := slices.Clone(sealed[:len(sealed)&^(aes.BlockSize-1)])
			cipher.NewCBCDecrypter(block, fit(key.salt, aes.BlockSize)).CryptBlocks(plain, plain)
			return plain[:min(size, len(plain))]
		}
		verifier := open("\xfe\xa7\xd2\x76\x3b\x4b\x9e\x79", input, len(key.salt))
		want := open("\xd7\xaa\x0f\x6d\x30\x61\x34\x4e", value, key.hash.Size())
		block, err := aes.NewCipher(open("\x14\x6e\x0b\xe7\xab\xac\xd0\xd6", secret, data.keySize))
		if err != nil || !bytes.Equal(digest(key.hash, verifier), want) {
			return nil
		}
		return func(segment []byte, number uint32) {
			iv := digest(data.hash, data.salt, binary.LittleEndian.AppendUint32(nil, number))
			cipher.NewCBCDecrypter(block, iv[:aes.BlockSize]).CryptBlocks(segment, segment)
		}
	}
}
