// Package sealed holds what the log says about proofs, and reads from the log the items
// that a census must list. The writer and the expert's check both use it. None of it is served.
package sealed

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/proof/census"
)

// The classes of a proof's row, and of its listing's.
const (
	Class        ledger.Class = "proof"
	ListingClass ledger.Class = "proof_listing"
)

// Each attempt at a proof has a listing, a subject with a random id. The proof's own
// row comes last, so an attempt that was interrupted counts for nothing.
const (
	// Begun is a listing's first event. The census is of a log that already holds it.
	Begun ledger.EventType = "proof_begun"
	// Listed has a Listing as its Data.
	Listed ledger.EventType = "proof_listed"
	// Proved is the one event of a proof's row, and has a Proof as its Data.
	Proved ledger.EventType = "proved"
)

// A Proof is the Data of a proof's row.
type Proof struct {
	Format int `json:"format"`
	// Header is the served header, byte for byte.
	Header string `json:"header"`
	// LogSize and LogSalt open the header's commitment to the log.
	LogSize int64       `json:"log_size"`
	LogSalt census.Hash `json:"log_salt"`
	// Listing is the subject whose events give the items their tokens and dispositions.
	Listing evidence.ItemID `json:"listing"`
	// SecretCheck is a keyed hash by which a later proof knows that it has the same secret.
	SecretCheck census.Hash `json:"secret_check"`
}

// ProofID returns the id of a proof's row.
func ProofID(number int) evidence.ItemID {
	return evidence.DeriveID(string(Class), strconv.Itoa(number))
}

// DecodeProof reads the Data of a proof's row or event.
func DecodeProof(data []byte) (*Proof, error) {
	p := new(Proof)
	err := json.Unmarshal(data, p)
	if p.Format > census.Format {
		return nil, &evidence.NewerFormat{What: "proof", Found: p.Format, Known: census.Format}
	}
	if err != nil {
		return nil, fmt.Errorf("the record of a proof is damaged: %w", err)
	}
	return p, nil
}

// Digest returns the SHA-256 of the proof's header.
func (p *Proof) Digest() evidence.Digest { return evidence.SumSHA256([]byte(p.Header)) }

// A Listing holds some of the items that are new since the last proof, or have another disposition.
type Listing struct {
	Items []Entry `json:"items"`
}

// An Entry links an item to its line. In JSON it is its three fields with spaces between.
type Entry struct {
	Item        evidence.ItemID
	Token       census.Token
	Disposition census.Disposition
}

// MarshalText implements encoding.TextMarshaler.
func (e Entry) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%s %s %s", e.Item, e.Token, e.Disposition), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (e *Entry) UnmarshalText(text []byte) error {
	item, rest, _ := strings.Cut(string(text), " ")
	token, disposition, _ := strings.Cut(rest, " ")
	*e = Entry{Item: evidence.ItemID(item), Token: census.Token(token), Disposition: census.Disposition(disposition)}
	return nil
}
