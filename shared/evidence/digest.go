package evidence

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
)

// A Digest is a hash value in lower-case hex. The empty Digest is unknown.
type Digest string

// DigestOf returns the digest of what has been written to sum.
func DigestOf(sum hash.Hash) Digest { return Digest(hex.EncodeToString(sum.Sum(nil))) }

// SumSHA256 returns the SHA-256 of data.
func SumSHA256(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:]))
}

// Digests holds the hash values known for one file. SHA-512 is taken only when
// a hash list asks for it.
type Digests struct {
	SHA256 Digest `json:"sha256,omitempty"`
	SHA1   Digest `json:"sha1,omitempty"`
	MD5    Digest `json:"md5,omitempty"`
	SHA512 Digest `json:"sha512,omitempty"`
}

// Compare checks d against every digest that listed holds. Known is false when
// listed holds one that d lacks, and then same covers the others alone.
func (d Digests) Compare(listed Digests) (same, known bool) {
	same, known = true, true
	for _, pair := range [...][2]Digest{
		{d.SHA256, listed.SHA256}, {d.SHA1, listed.SHA1}, {d.MD5, listed.MD5}, {d.SHA512, listed.SHA512},
	} {
		switch ours, theirs := pair[0], pair[1]; {
		case theirs == "":
		case ours == "":
			known = false
		case ours != theirs:
			same = false
		}
	}
	return same, known
}

// FirstDifference returns the first kind of digest that d and listed both hold and
// disagree on, with the two values. The algorithm is empty if there is none.
func (d Digests) FirstDifference(listed Digests) (algorithm string, ours, theirs Digest) {
	for _, pair := range [...]struct {
		algorithm    string
		ours, theirs Digest
	}{
		{"SHA-256", d.SHA256, listed.SHA256}, {"SHA-1", d.SHA1, listed.SHA1},
		{"MD5", d.MD5, listed.MD5}, {"SHA-512", d.SHA512, listed.SHA512},
	} {
		if pair.ours != "" && pair.theirs != "" && pair.ours != pair.theirs {
			return pair.algorithm, pair.ours, pair.theirs
		}
	}
	return "", "", ""
}
