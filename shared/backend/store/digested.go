package store

import (
	"bytes"
	"encoding/json"
	"errors"

	"custody/shared/evidence"
)

// ErrAltered means that an object does not have the digest that it carries.
var ErrAltered = errors.New("it is not as it was stored")

// digestLine cannot occur in JSON.
const digestLine = "\nsha256 "

// WithDigest returns JSON with its SHA-256 on a last line. It is for an object whose digest
// can be in no event or key, because that would let a guess at a password or a page be confirmed.
func WithDigest(data []byte) []byte {
	return bytes.Join([][]byte{data, []byte(evidence.SumSHA256(data))}, []byte(digestLine))
}

// CutDigest reverses WithDigest, or returns ErrAltered. Format 1 stored such an object
// with no digest. For one of those checked is false, and it need only be JSON.
func CutDigest(stored []byte) (data []byte, checked bool, err error) {
	data, digest, checked := bytes.Cut(stored, []byte(digestLine))
	if checked && string(digest) != string(evidence.SumSHA256(data)) || !checked && !json.Valid(data) {
		return nil, checked, ErrAltered
	}
	return data, checked, nil
}
