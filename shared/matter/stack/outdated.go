package stack

import (
	"context"
	"errors"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
)

// errOutdated refuses a change to a stack of an older format. Its functions could not read
// what this release writes, and would fail every item until their lane froze.
var errOutdated = errors.New("an older release deployed this stack, so this one can only read it; update it with make deploy")

type outdatedTable struct{ ledger.Table }

func (outdatedTable) Advance(context.Context, *ledger.Row, *ledger.Entry) error { return errOutdated }

type outdatedEvidence struct{ store.Evidence }

func (outdatedEvidence) Put(context.Context, string, store.Content, store.Notes) (string, error) {
	return "", errOutdated
}
