package pipeline

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"

	"custody/shared/backend/store"
)

// AddPasswords gives the matter more passwords to try. They are kept in the
// derived store alone, under a random name that says nothing about them.
func AddPasswords(ctx context.Context, derived store.Blobs, passwords []string) error {
	if len(passwords) == 0 {
		return nil
	}
	data, err := json.Marshal(passwords)
	if err != nil {
		return err
	}
	return derived.Put(ctx, store.PasswordPrefix+rand.Text(), store.Bytes(store.WithDigest(data)))
}

func readPasswords(ctx context.Context, derived store.Blobs) ([]string, error) {
	var all []string
	for key, err := range derived.Keys(ctx, store.PasswordPrefix, "") {
		if err != nil {
			return nil, err
		}
		data, err := store.ReadAll(ctx, derived, key)
		if err != nil {
			return nil, err
		}
		var passwords []string
		data, _, err = store.CutDigest(data)
		if err != nil || json.Unmarshal(data, &passwords) != nil {
			// The decoder's own error could quote a password.
			return nil, fmt.Errorf("the password file %s is damaged", key)
		}
		all = append(all, passwords...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}
