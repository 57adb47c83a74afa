// Package store defines where bytes are kept.
package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"custody/shared/evidence"
)

var (
	// ErrNotFound means that the key, or that version of it, does not exist.
	ErrNotFound = errors.New("no such object")
	// ErrCutShort means that the store has only the start of an object.
	ErrCutShort = errors.New("the stored object is cut short")
	// ErrGarbled means that what the store holds of an object cannot be turned back into its bytes.
	ErrGarbled = errors.New("the stored object is garbled")
	// ErrExists means that a create-only write found the key taken.
	ErrExists = errors.New("the object exists")
)

// Lost reports whether err says that an object is gone, in whole or in part.
func Lost(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, ErrCutShort) || errors.Is(err, ErrGarbled)
}

// Content is bytes that can be read more than once, for retries and checksums.
// A *bytes.Reader and an *io.SectionReader are Content.
type Content interface {
	io.ReaderAt
	Size() int64
}

// Evidence holds what was uploaded. It keeps every version and deletes nothing.
type Evidence interface {
	// Put adds a version of key, whole or not at all, and returns its id once it
	// is durable. An error from content is returned in the chain. After an
	// interrupted Put, another with the same Notes.SHA256 may reuse its parts.
	Put(ctx context.Context, key string, content Content, notes Notes) (version string, err error)

	// Versions returns the version ids of key, oldest first, or none.
	Versions(ctx context.Context, key string) ([]string, error)

	// List yields each key that starts with prefix and sorts after after, in
	// byte order. An error ends the sequence.
	List(ctx context.Context, prefix, after string) iter.Seq2[Listing, error]

	// Stat describes one version, or the newest if version is empty.
	Stat(ctx context.Context, key, version string) (Object, error)

	// Open streams exactly the bytes of object.Version, whatever has been uploaded
	// since, in memory that does not depend on their number. A cut transfer is
	// resumed or an error, never an early io.EOF. ErrNotFound may come from Read.
	Open(ctx context.Context, object Object) (io.ReadCloser, error)
}

// A Restorer is an Evidence store that can put a damaged version's bytes back.
type Restorer interface {
	// Restore reads each version of key that was uploaded with this SHA-256, and makes
	// content its bytes if they are lost or altered. It reports whether any were. It
	// stores nothing that does not have that digest.
	Restore(ctx context.Context, key string, sha256 evidence.Digest, content Content) (restored bool, err error)
}

// A Listing is a key with its version ids, oldest first.
type Listing struct {
	Key      string
	Versions []string
}

// An Object is one version of one key.
type Object struct {
	Key     string
	Version string
	Size    int64
	Notes   Notes
}

// Notes is what `custody upload` says of a file. Other uploaders say nothing.
type Notes struct {
	Modified  time.Time `json:"modified,omitzero"`
	Created   time.Time `json:"created,omitzero"`
	Accessed  time.Time `json:"accessed,omitzero"`
	Custodian string    `json:"custodian,omitempty"`
	// SHA256 was taken from the source file, and guards the transfer.
	SHA256 evidence.Digest `json:"sha256,omitempty"`
	// AwaitList says that the collector made a hash list, so SHA256 alone does
	// not clear the file for extraction.
	AwaitList bool `json:"await_list,omitempty"`
	// OCR is an evidence.OCRChoice.
	OCR string `json:"ocr,omitempty"`
}

// Blobs holds what Custody itself writes, under keys of its own making.
type Blobs interface {
	// Put stores content under key, whole or not at all, replacing what was there.
	Put(ctx context.Context, key string, content Content) error

	// Create is Put for a key that must be new. Of several racing calls one wins
	// and the others get ErrExists, as may the winner if its reply was lost.
	Create(ctx context.Context, key string, content Content) error

	// Open streams a blob, with the guarantees of Evidence.Open. It returns
	// ErrNotFound itself.
	Open(ctx context.Context, key string) (io.ReadCloser, error)

	// Keys yields each key that starts with prefix and sorts after after, in byte
	// order. An error ends the sequence.
	Keys(ctx context.Context, prefix, after string) iter.Seq2[string, error]

	// Delete removes key. It succeeds if there is none.
	Delete(ctx context.Context, key string) error
}

// A LocalFile is a stream from Open, or Content, that is a whole file on this
// machine, which nothing writes to. It can be used without a copy.
type LocalFile interface {
	// LocalPath is empty for Content that is in memory after all.
	LocalPath() string
}

// ReadAll returns a blob that is known to be small.
func ReadAll(ctx context.Context, blobs Blobs, key string) ([]byte, error) {
	r, err := blobs.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// Ensure is Blobs.Create, but succeeds if the key is taken. What is stored there is left as it is.
func Ensure(ctx context.Context, blobs Blobs, key string, content Content) error {
	err := blobs.Create(ctx, key, content)
	if errors.Is(err, ErrExists) {
		return nil
	}
	return err
}

// Bytes returns data as Content.
func Bytes(data []byte) Content { return bytes.NewReader(data) }

// Stream returns a new reader of the whole of content.
func Stream(content Content) *io.SectionReader {
	return io.NewSectionReader(content, 0, content.Size())
}
