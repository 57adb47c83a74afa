package rarfile_test

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// No free program writes RAR, so the fixtures are built from the technotes.
type file struct {
	name, content, password, link string
	// packed is the content compressed, or nil to store it.
	packed []byte
	solid  bool
	// service makes it a block such as a comment.
	service bool
	// blake2 is the digest that a RAR 5 header gives in place of a CRC.
	blake2 []byte
	// oldCipher marks a RAR 4 member as encrypted by RAR 2.0.
	oldCipher bool
}

func (f file) kind(plain, service int) int {
	if f.service {
		return service
	}
	return plain
}

const salt = "sixteen  letters"

func u32(value uint32) []byte { return binary.LittleEndian.AppendUint32(nil, value) }

func vints(values ...int) (p []byte) {
	for _, value := range values {
		p = binary.AppendUvarint(p, uint64(value))
	}
	return p
}

func sized(parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(vints(len(body)), body...)
}

func encrypt(key, iv, data []byte) []byte {
	block, _ := aes.NewCipher(key)
	data = append(data, make([]byte, -len(data)&15)...)
	cipher.NewCBCEncrypter(block, iv).CryptBlocks(data, data)
	return data
}

func header5(parts ...[]byte) []byte {
	header := sized(parts...)
	return append(u32(crc32.ChecksumIEEE(header)), header...)
}

// keys5 returns the key, and the check value with its own checksum, for 2 rounds.
func keys5(password string) (key, check []byte) {
	key, _ = pbkdf2.Key(sha256.New, password, []byte(salt), 2, 32)
	long, _ := pbkdf2.Key(sha256.New, password, []byte(salt), 2+32, 32)
	check = make([]byte, 8)
	for i, b := range long {
		check[i%8] ^= b
	}
	sum := sha256.Sum256(check)
	return key, append(check, sum[:4]...)
}

// rar5 encrypts the headers if it is given a password.
func rar5(archiveFlags int, password string, files ...file) []byte {
	archive := []byte("Rar!\x1a\x07\x01\x00")
	header := header5
	if password != "" {
		key, check := keys5(password)
		archive = append(archive, header5(vints(4, 0, 0, 1, 1), []byte(salt), check)...)
		header = func(parts ...[]byte) []byte {
			return append([]byte(salt), encrypt(key, []byte(salt), header5(parts...))...)
		}
	}
	archive = append(archive, header(vints(1, 0, archiveFlags))...)
	for _, f := range files {
		data := []byte(f.content)
		compression := 0
		extra := []byte(nil)
		if f.packed != nil {
			data = f.packed
			compression = 3 << 7
		}
		if f.solid {
			compression |= 0x40
		}
		if f.password != "" {
			key, check := keys5(f.password)
			flags := 1
			if f.blake2 != nil {
				// RAR hides the digest of an encrypted file behind a key.
				flags |= 2
				hashKey, _ := pbkdf2.Key(sha256.New, f.password, []byte(salt), 2+16, 32)
				mac := hmac.New(sha256.New, hashKey)
				mac.Write(f.blake2)
				f.blake2 = mac.Sum(nil)
			}
			data = encrypt(key, []byte(salt), data)
			extra = sized(vints(1, 0, flags, 1), []byte(salt+salt), check)
		}
		if f.link != "" {
			extra = sized(vints(5, 1, 0), sized([]byte(f.link)))
		}
		fileFlags := 4
		crc := u32(crc32.ChecksumIEEE([]byte(f.content)))
		if f.blake2 != nil {
			fileFlags = 0
			crc = nil
			extra = append(extra, sized(vints(2, 0), f.blake2)...)
		}
		archive = slices.Concat(archive, header(vints(f.kind(2, 3), 3, len(extra), len(data), fileFlags, len(f.content), 0o644),
			crc, vints(compression, 1), sized([]byte(f.name)), extra), data)
	}
	return append(archive, header(vints(5, 0, 0))...)
}

// A code is a value and its width in bits.
type code struct{ value, width int }

// pack5 returns one compressed block. The codes of each table have one length,
// so a symbol is its own code: 9 bits for literals and lengths, 6 for distances.
func pack5(codes ...code) []byte {
	tables := slices.Concat(slices.Repeat([]code{{5, 4}}, 20), slices.Repeat([]code{{9, 5}}, 306),
		slices.Repeat([]code{{6, 5}}, 64), slices.Repeat([]code{{4, 5}}, 16), slices.Repeat([]code{{6, 5}}, 44))
	var data []byte
	bits := 0
	for _, c := range append(tables, codes...) {
		for i := c.width - 1; i >= 0; i-- {
			if bits%8 == 0 {
				data = append(data, 0)
			}
			data[bits/8] |= byte(c.value>>i&1) << (7 - bits%8)
			bits++
		}
	}
	flags := 0xc8 | byte((bits-1)%8)
	low := byte(len(data))
	high := byte(len(data) >> 8)
	return append([]byte{flags, 0x5a ^ flags ^ low ^ high, low, high}, data...)
}

func header4(kind byte, flags uint16, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	header := slices.Concat([]byte{kind}, u32(uint32(flags)|uint32(7+len(body))<<16), body)
	return append(u32(crc32.ChecksumIEEE(header))[:2], header...)
}

func keys4(password string) (key, iv []byte) {
	var seed []byte
	for _, b := range []byte(password) {
		seed = append(seed, b, 0)
	}
	seed = append(seed, salt[:8]+"\x00\x00\x00"...)
	hash := sha1.New()
	for i := range 1 << 18 {
		copy(seed[len(seed)-3:], []byte{byte(i), byte(i >> 8), byte(i >> 16)})
		hash.Write(seed)
		if i%(1<<14) == 0 {
			iv = append(iv, hash.Sum(nil)[19])
		}
	}
	key = hash.Sum(nil)[:16]
	for word := range slices.Chunk(key, 4) {
		slices.Reverse(word)
	}
	return key, iv
}

// rar4 dates every file 2020-03-04 05:06:08.
func rar4(archiveFlags uint16, files ...file) []byte {
	archive := append([]byte("Rar!\x1a\x07\x00"), header4(0x73, archiveFlags, make([]byte, 6))...)
	for _, f := range files {
		data := []byte(f.content)
		flags := uint16(0x8000)
		tail := f.name
		if f.password != "" {
			key, iv := keys4(f.password)
			data = encrypt(key, iv, data)
			flags = flags | 0x404
			tail = tail + salt[:8]
		}
		version := byte(29)
		if f.oldCipher {
			version = 20
			flags |= 0x04
		}
		archive = slices.Concat(archive, header4(byte(f.kind(0x74, 0x7a)), flags,
			u32(uint32(len(data))), u32(uint32(len(f.content))), []byte{2},
			u32(crc32.ChecksumIEEE([]byte(f.content))), u32(40<<25|3<<21|4<<16|5<<11|6<<5|4),
			[]byte{version, '0', byte(len(f.name)), 0}, u32(0x20), []byte(tail)), data)
	}
	return append(archive, header4(0x7b, 0)...)
}
