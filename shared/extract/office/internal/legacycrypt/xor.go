package legacycrypt

import "math/bits"

// An XOR is the array that obfuscates a workbook, [MS-OFFCRYPTO] 2.3.7.2.
type XOR [16]byte

// OpenXOR tries passwords on a workbook's key and verifier. It returns nil if none fits.
func OpenXOR(key, verifier uint16, passwords []string) *XOR {
	const padding = "\xbb\xff\xff\xba\xff\xff\xb9\x80\x00\xbe\x0f\x00\xbf\x0f\x00"
	for _, password := range passwords {
		var narrow []byte
		for _, r := range password {
			if byte(r) == 0 {
				r >>= 8
			}
			narrow = append(narrow, byte(r))
		}
		narrow = narrow[:min(len(narrow), len(padding))]
		if len(narrow) == 0 || verifierOf(narrow) != verifier || keyOf(narrow) != key {
			continue
		}
		var array XOR
		copy(array[copy(array[:], narrow):], padding)
		for i := range array {
			array[i] = bits.RotateLeft8(array[i]^byte(key>>(i%2*8)), -1)
		}
		return &array
	}
	return nil
}

// verifierOf is 2.3.7.1.
func verifierOf(password []byte) uint16 {
	var v uint16
	step := func(b byte) { v = (v>>14&1 | v<<1&0x7fff) ^ uint16(b) }
	for i := len(password) - 1; i >= 0; i-- {
		step(password[i])
	}
	step(byte(len(password)))
	return v ^ 0xce4b
}

// keyOf computes what 2.3.7.2 gives as tables: they are the successive states
// of a shift register with the CCITT polynomial.
func keyOf(password []byte) uint16 {
	shift := func(v uint16) uint16 { return v<<1 ^ v>>15*0x1021 }
	key := uint16(0)
	matrix := uint16(0x8000)
	initial := uint16(0xffff)
	for i := len(password) - 1; i >= 0; i-- {
		for bit := range 8 {
			matrix = shift(matrix)
			initial = shift(initial)
			if password[i]&0x7f>>bit&1 != 0 {
				key ^= matrix
			}
		}
	}
	return key ^ initial
}

// DecryptAt deciphers, in place, the body of a record that lies at an offset
// of the stream, 2.3.7.3.
func (x *XOR) DecryptAt(body []byte, offset int64) {
	index := offset + int64(len(body))
	for i, b := range body {
		body[i] = bits.RotateLeft8(b^x[(index+int64(i))%16], 3)
	}
}
