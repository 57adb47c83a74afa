package reconcile

import (
	"cmp"
	"context"
	"encoding/json"

	"custody/shared/evidence"
)

// A Pair is a file that a hash list names and that never came, with a file of the same
// collection and digest that came and is on no list. The list probably misspells its name.
type Pair struct {
	Collection string          `json:"collection"`
	Missing    string          `json:"missing"`
	MissingID  evidence.ItemID `json:"missing_id"`
	Unlisted   string          `json:"unlisted"`
	UnlistedID evidence.ItemID `json:"unlisted_id"`
	Digest     evidence.Digest `json:"digest"`
}

// addPairCandidate files each half of a possible Pair under its collection and digest,
// where the unlisted files sort before the missing ones.
func (b *Builder) addPairCandidate(s *Subject, listed evidence.Digests) error {
	r := s.Record
	add := func(role string, digest evidence.Digest, half Pair) error {
		if digest == "" {
			return nil
		}
		half.Collection, half.Digest = r.Collection, digest
		value, err := json.Marshal(half)
		if err != nil {
			return err
		}
		key := appendField(appendField(nil, r.Collection), digest)
		return b.pairs.Add(append(append(key, role...), r.Path...), value)
	}
	switch {
	case r.Status == evidence.Missing:
		if listed == (evidence.Digests{}) && len(s.listed) > 0 {
			listed = s.listed[0].Digests
		}
		return add("1", cmp.Or(listed.SHA256, listed.SHA1, listed.MD5, listed.SHA512), Pair{Missing: r.Path, MissingID: r.ItemID})
	case r.Integrity == evidence.Unlisted && r.Bytes() > 0:
		// All empty files have one digest, which says nothing about which is which.
		for _, digest := range []evidence.Digest{r.SHA256, r.SHA1, r.MD5, r.SHA512} {
			if err := add("0", digest, Pair{Unlisted: r.Path, UnlistedID: r.ItemID}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Builder) findPairs(ctx context.Context) error {
	// unlisted is the first unlisted file with the digest in hand.
	var unlisted Pair
	for sorted, err := range b.pairs.Sorted() {
		var half Pair
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = json.Unmarshal(sorted.Value, &half)
		}
		if err != nil {
			return err
		}
		sameDigest := half.Collection == unlisted.Collection && half.Digest == unlisted.Digest
		switch {
		case half.MissingID == "" && !sameDigest:
			unlisted = half
		case half.MissingID != "" && sameDigest:
			half.Unlisted, half.UnlistedID = unlisted.Unlisted, unlisted.UnlistedID
			b.report.Pairs.add(half, func(a, b Pair) int {
				return cmp.Or(cmp.Compare(a.Collection, b.Collection), cmp.Compare(a.Missing, b.Missing))
			})
		}
	}
	return b.pairs.Close()
}
