package pdfium

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// The module is reached by go:linkname, which the compiler does not check.
func TestTheModuleIsTheOneThatWasReviewed(t *testing.T) {
	const want = "9113dda8d1a981133d2042837fe4692420ab362c1aa633a9a09c76c9b3f6820a"
	if got := fmt.Sprintf("%x", sha256.Sum256(module)); got != want {
		t.Errorf("PDFium's module has %d bytes and the SHA-256 %s. "+
			"If go-pdfium was upgraded, check the licenses folder and raise the PDF reader's Version.", len(module), got)
	}
}
