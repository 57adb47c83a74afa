package ledger

import "custody/shared/evidence"

// AwaitingClose parks the first part of a set until its collection is closed.
const AwaitingClose ParkReason = "close"

// A Set is the state of a root whose reader has asked for the files beside it: the first
// part of a set. Its slice is replaced and never edited, since clones of a row share it.
type Set struct {
	// Listings are what the reader was told of which files there are.
	Listings []Listing `json:"listings,omitempty"`
	// Closes is the last of Collection.Closes that is known to have finished, and
	// Compared the one after which Listings were last compared with the store.
	Closes   int64 `json:"closes,omitempty"`
	Compared int64 `json:"compared,omitempty"`
	// Stale is set when something that the reader was told is no longer true.
	Stale bool `json:"stale,omitempty"`
	// Rejected is set as well if that is the bytes of a part, which have since been quarantined or replaced.
	Rejected bool `json:"rejected,omitempty"`
	// HasParts is set once the reader has joined another file.
	HasParts bool `json:"has_parts,omitempty"`
}

// NeedsReview reports whether the root may have to be extracted again.
func (s *Set) NeedsReview() bool { return s.Stale || s.Closes > s.Compared }

// A Listing is the digest of the names that start with Prefix, in a root's folder.
type Listing struct {
	Prefix string          `json:"prefix"`
	Digest evidence.Digest `json:"digest"`
}

// A Reading says that the reader of another root has asked for this one.
type Reading struct {
	By evidence.ItemID `json:"by"`
	// SHA256 is that of the bytes that it was given, and empty if it was refused.
	SHA256 evidence.Digest `json:"sha256,omitempty"`
	// JoinedTo is the other root's name, if its reader took these bytes as a part of its own file.
	JoinedTo string `json:"joined_to,omitempty"`
}
