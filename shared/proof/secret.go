package proof

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/proof/census"
	"custody/shared/proof/sealed"
)

// secretKey is where the derived store keeps the secret. On AWS only the operator may
// read what is under secrets/.
const secretKey = "secrets/proof-salt"

// ErrSecretLost means that the matter no longer has the secret of its earlier proofs.
var ErrSecretLost = errors.New("the secret behind this matter's earlier proofs is gone or changed")

// A secret gives each item its token and its salts. They are derived and not stored,
// so an item has the same line in every proof for as long as its record stays the same.
type secret []byte

// loadSecret returns the matter's secret, and makes one for its first proof.
func loadSecret(ctx context.Context, derived store.Blobs, earlier []*sealed.Proof) (secret, error) {
	if len(earlier) == 0 {
		if err := store.Ensure(ctx, derived, secretKey, store.Bytes(randomBytes())); err != nil {
			return nil, fmt.Errorf("storing the proof's secret: %w", err)
		}
	}
	data, err := store.ReadAll(ctx, derived, secretKey)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("reading the proof's secret: %w", err)
	}
	// With another secret every token would change, and every item would seem to have been dropped.
	if len(data) != sha256.Size || len(earlier) > 0 && secret(data).check() != earlier[0].SecretCheck {
		return nil, fmt.Errorf("%w; restore %s in the derived store from a copy of the matter", ErrSecretLost, secretKey)
	}
	return data, nil
}

func randomBytes() []byte {
	data := make([]byte, sha256.Size)
	// It cannot fail.
	_, _ = rand.Read(data)
	return data
}

func (s secret) mac(fields ...string) []byte {
	mac := hmac.New(sha256.New, s)
	mac.Write(census.Join(fields...))
	return mac.Sum(nil)
}

func (s secret) check() census.Hash { return census.HashOf(s.mac("check")) }

func (s secret) token(id evidence.ItemID) census.Token {
	if id == "" {
		return ""
	}
	return census.TokenOf(s.mac("token", string(id)))
}

// opening gives each salt all that it hides as its input. Opening one version of an item
// then leaves the salts of any other version unknown.
func (s secret) opening(r census.Record) census.Opening {
	return census.Opening{
		ContentSalt: census.HashOf(s.mac("content", string(r.ItemID), string(r.SHA256))),
		RecordSalt:  census.HashOf(s.mac(append([]string{"record"}, r.Fields()...)...)),
		Record:      r,
	}
}
