package legacycrypt_test

import (
	"testing"

	"custody/shared/extract/office/internal/legacycrypt"
)

// FuzzHeader relies on the odds against a mutation that happens on a right verifier.
func FuzzHeader(f *testing.F) {
	f.Add([]byte{})
	f.Add(append([]byte{1, 0, 1, 0}, make([]byte, 48)...))
	f.Add(append([]byte{4, 0, 2, 0, 4, 0, 0, 0, 32, 0, 0, 0}, make([]byte, 92)...))
	f.Fuzz(func(t *testing.T, header []byte) {
		if legacycrypt.OpenRC4(header, []string{"", "a password of more than fifteen letters"}) != nil {
			t.Error("a password opened a header that was not made with it")
		}
	})
}
