package hashlist

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"custody/shared/evidence"
)

// ownFormat is the version of the list that `custody upload` writes: JSON
// lines, an OwnHeader and then an OwnEntry for everything that it met.
const ownFormat = 1

const ownPrefix, ownSuffix = "custody-upload-", ".jsonl"

// OwnName returns the name of the list of ours that has this digest.
func OwnName(sha256 evidence.Digest) string { return ownPrefix + string(sha256[:16]) + ownSuffix }

// IsOwn reports whether name is that of a list of ours. Such a list proves that
// the upload is whole, and nothing about the files before it.
func IsOwn(name string) bool {
	return strings.HasPrefix(name, ownPrefix) && strings.HasSuffix(name, ownSuffix)
}

// An OwnHeader is the first line of a list of ours.
type OwnHeader struct {
	Format int `json:"custody_upload"`
}

// NewOwnHeader returns the header that this release writes.
func NewOwnHeader() OwnHeader { return OwnHeader{ownFormat} }

// An OwnEntry is a file that was uploaded, or a thing that could not be.
type OwnEntry struct {
	Line      int64           `json:"-"`
	Path      string          `json:"path"`
	Custodian string          `json:"custodian,omitempty"`
	SHA256    evidence.Digest `json:"sha256,omitempty"`
	Fault     *evidence.Fault `json:"fault,omitempty"`
}

// ReadOwn yields the entries of a list of ours, from a reader that cannot fail.
// Damage ends the sequence with an *evidence.Fault.
func ReadOwn(r io.Reader) iter.Seq2[OwnEntry, error] {
	return func(yield func(OwnEntry, error) bool) {
		decoder := json.NewDecoder(r)
		var header OwnHeader
		err := decoder.Decode(&header)
		if err == nil && header.Format > ownFormat {
			err = &evidence.NewerFormat{What: "upload list", Found: header.Format, Known: ownFormat}
		} else if err != nil || header.Format < 1 {
			err = errors.New("it has no header")
		}
		line := int64(1)
		for err == nil {
			line++
			entry := OwnEntry{Line: line}
			if err = decoder.Decode(&entry); errors.Is(err, io.EOF) {
				return
			}
			if err == nil {
				err = entry.validate()
			}
			if err == nil && !yield(entry, nil) {
				return
			}
		}
		yield(OwnEntry{Line: line}, evidence.Corrupt.Faultf("The list cannot be read from here on: %v.", err))
	}
}

func (e *OwnEntry) validate() error {
	uploadCodes := []evidence.Exception{evidence.Unreadable, evidence.NotAFile, evidence.Limit}
	switch {
	case e.Path == "" || (e.Fault == nil) == (e.SHA256 == ""):
		return errors.New("an entry needs a path, and a digest or a fault")
	case e.Fault != nil && (e.Fault.Detail == "" || !slices.Contains(uploadCodes, e.Fault.Code)):
		return fmt.Errorf("%q is not a fault of uploading", e.Fault.Code)
	}
	return nil
}
