package census

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"strconv"
	"strings"

	"custody/shared/evidence"
)

// Base 32 in lower case is shorter than hex, and unlike base 64 it never starts with a
// sign that a spreadsheet would take for a formula.
const alphabet = "abcdefghijklmnopqrstuvwxyz234567"

var encoding = base32.NewEncoding(alphabet).WithPadding(base32.NoPadding)

const (
	// A token only names a line, so it need not resist a forger's search for collisions.
	// The commitment does that. Among a billion items, two share a token once in 10^11 matters.
	tokenBytes = 12
	hashBytes  = sha256.Size
)

func isBase32(text string, size int) bool {
	return len(text) == encoding.EncodedLen(size) && strings.Trim(text, alphabet) == ""
}

// A Hash is 32 bytes in base 32: a commitment, a part of one, or a salt.
type Hash string

// HashOf encodes 32 bytes.
func HashOf(sum []byte) Hash { return Hash(encoding.EncodeToString(sum)) }

// TokenOf makes a token from the start of a keyed hash.
func TokenOf(sum []byte) Token { return Token(encoding.EncodeToString(sum[:tokenBytes])) }

// Join puts each field after its length, so that no two lists of fields give the same bytes.
func Join(fields ...string) []byte {
	joined := make([]byte, 0, 512)
	for _, field := range fields {
		joined = binary.BigEndian.AppendUint64(joined, uint64(len(field)))
		joined = append(joined, field...)
	}
	return joined
}

func hash(fields ...string) Hash {
	sum := sha256.Sum256(Join(fields...))
	return HashOf(sum[:])
}

// A Record is what a line commits to: where an item was found, and which bytes it had.
// It leaves out what an operator may correct without touching the evidence, such as the custodian.
type Record struct {
	ItemID     evidence.ItemID `json:"item_id"`
	Collection string          `json:"collection"`
	Path       string          `json:"path"`
	Size       int64           `json:"size"`
	SHA256     evidence.Digest `json:"sha256"`
	SHA1       evidence.Digest `json:"sha1"`
	MD5        evidence.Digest `json:"md5"`
	MessageID  string          `json:"message_id"`
}

// RecordOf returns the part of an item's record that its line commits to.
func RecordOf(r *evidence.Record) Record {
	return Record{
		ItemID: r.ItemID, Collection: r.Collection, Path: r.Path, Size: r.Bytes(),
		SHA256: r.SHA256, SHA1: r.SHA1, MD5: r.MD5, MessageID: r.EmailMessageID,
	}
}

// Fields returns the record in the order in which it is hashed.
func (r Record) Fields() []string {
	return []string{
		string(r.ItemID), r.Collection, r.Path, strconv.FormatInt(r.Size, 10),
		string(r.SHA256), string(r.SHA1), string(r.MD5), r.MessageID,
	}
}

// An Opening reveals all that a commitment hides.
type Opening struct {
	ContentSalt Hash   `json:"content_salt"`
	RecordSalt  Hash   `json:"record_salt"`
	Record      Record `json:"record"`
}

// Commitment returns what the line of token must hold for the opening to be true.
func (o Opening) Commitment(token Token) Hash {
	return o.Content(token).Commitment(token, o.Record.SHA256)
}

// Content returns the part of the opening that shows the item's SHA-256 and nothing else.
func (o Opening) Content(token Token) ContentOpening {
	fields := append([]string{"record", string(token), string(o.RecordSalt)}, o.Record.Fields()...)
	return ContentOpening{Salt: o.ContentSalt, RecordHash: hash(fields...)}
}

// A ContentOpening ties a native to its line. The item's path and id stay hidden,
// because they would tell of its parents, which may have been withheld.
type ContentOpening struct {
	Salt       Hash `json:"content_salt"`
	RecordHash Hash `json:"record_hash"`
}

// Commitment returns what the line of token must hold if its item has this SHA-256.
func (o ContentOpening) Commitment(token Token, sha256 evidence.Digest) Hash {
	content := hash("content", string(token), string(o.Salt), string(sha256))
	return hash("line", string(content), string(o.RecordHash))
}

// LogCommitment fixes the first size entries of the sealed log, whose tree hash is root
// in base 64. The salt is in the log, and is never served.
func LogCommitment(salt Hash, size int64, root string) Hash {
	return hash("log", string(salt), strconv.FormatInt(size, 10), root)
}
