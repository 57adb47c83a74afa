package store

import (
	"strings"

	"custody/shared/evidence"
)

// Prefixes of keys in the evidence store and the derived store.
const (
	HashListPrefix = "_hashlists/"
	PasswordPrefix = "passwords/"
)

// MaxKey is S3's limit on a key, in bytes. Every backend keeps to it.
const MaxKey = 1024

// EvidenceKey returns where a root is kept.
func EvidenceKey(collection, path string) string { return collection + "/" + path }

// HashListKey returns where a collection's hash list is kept.
func HashListKey(collection, name string) string { return HashListPrefix + collection + "/" + name }

// Loose is the collection of a file that was put in the bucket outside any folder.
const Loose = "_loose"

// SplitKey says what a key of the evidence store holds: the file at path in a
// collection, or the hash list of that name.
func SplitKey(key string) (collection, path string, hashList bool) {
	if rest, ok := strings.CutPrefix(key, HashListPrefix); ok {
		if collection, path, ok = strings.Cut(rest, "/"); ok && collection != "" {
			return collection, path, true
		}
	}
	collection, path, ok := strings.Cut(key, "/")
	if !ok || collection == "" || collection == Loose {
		return Loose, key, false
	}
	return collection, path, false
}

// KeyOf returns where the root with this record is kept. It reverses SplitKey.
func KeyOf(root *evidence.Record) string {
	if root.Collection == Loose {
		return root.Path
	}
	return EvidenceKey(root.Collection, root.Path)
}

// BlobKey returns where the derived store keeps bytes with this SHA-256: a
// child's content or an item's text.
func BlobKey(sha256 evidence.Digest) string { return "blobs/" + string(sha256) }
