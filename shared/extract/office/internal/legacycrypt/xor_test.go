package legacycrypt_test

import (
	"testing"

	"custody/shared/extract/office/internal/legacycrypt"
)

func TestXORKnowsItsPassword(t *testing.T) {
	const key, verifier = 0x514a, 0xcc1a // of "abc"
	if legacycrypt.OpenXOR(key, verifier, []string{"", "abd", "abc"}) == nil {
		t.Error("the right password was refused")
	}
	if legacycrypt.OpenXOR(key, verifier, []string{"abd"}) != nil {
		t.Error("a wrong password was accepted")
	}
}
