package pipeline

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// Subjects returns the rows that an operator's arguments name. Each is an id,
// COLLECTION/PATH for an uploaded file, or _hashlists/COLLECTION/NAME for each
// version of a list that has a problem.
func (o *Operator) Subjects(ctx context.Context, names []string) (all []evidence.ItemID, err error) {
	for _, name := range names {
		ids, err := o.subjects(ctx, name)
		if err != nil {
			return nil, err
		}
		if len(ids) == 0 {
			return nil, fmt.Errorf("%q names no uploaded file, and no hash list with a problem; "+
				"give an id or COLLECTION/PATH, where %s", name, o.nameCollections(ctx))
		}
		all = append(all, ids...)
	}
	return all, nil
}

func (o *Operator) subjects(ctx context.Context, name string) (ids []evidence.ItemID, err error) {
	if id := evidence.ItemID(strings.ToLower(name)); id.Valid() {
		return []evidence.ItemID{id}, nil
	}
	collection, path, isList := store.SplitKey(name)
	if !isList {
		row, err := o.ledger.Find(ctx, evidence.RootID(collection, path))
		if err != nil || row.Class != ledger.ItemClass {
			return nil, err
		}
		return []evidence.ItemID{row.ID}, nil
	}
	lists, err := o.listVersions(ctx, name)
	for _, row := range lists {
		if len(row.HashList.Problems) > 0 {
			ids = append(ids, row.ID)
		}
	}
	return ids, err
}

// listVersions returns the row of each stored version of a hash list, oldest first.
func (o *Operator) listVersions(ctx context.Context, key string) ([]*ledger.Row, error) {
	if _, name, isList := store.SplitKey(key); !isList || name == "" {
		return nil, nil
	}
	return o.Intake().receiveKey(ctx, key)
}

func (o *Operator) item(ctx context.Context, id evidence.ItemID) (*ledger.Row, error) {
	row, err := o.ledger.Find(ctx, id)
	if err == nil && row.Class != ledger.ItemClass {
		err = fmt.Errorf("no item has the id %q; custody items lists them", id)
	}
	return row, err
}

func (o *Operator) existingCollection(ctx context.Context, name string) (ledger.Collection, error) {
	collection, err := o.collection(ctx, name)
	if err == nil && collection.Name == "" {
		err = fmt.Errorf("there is no collection %q; a path starts with its collection, and %s", name, o.nameCollections(ctx))
	}
	return collection, err
}

// nameCollections completes an error about a path that may lack its collection.
func (o *Operator) nameCollections(ctx context.Context) string {
	const mostNamed = 5
	names, err := o.Collections(ctx)
	switch {
	case err != nil || len(names) == 0 || len(names) > mostNamed:
		return "custody status lists the collections"
	case len(names) == 1:
		return fmt.Sprintf("the collection is %q", names[0])
	}
	return fmt.Sprintf("the collections are %q", names)
}

// OtherSpelling returns a custodian of the matter whose name differs from this one only
// in case, or else nothing.
func (l *WorkList) OtherSpelling(ctx context.Context, custodian string) (string, error) {
	custodian = evidence.CleanText(custodian)
	for row, err := range l.ledger.Rows(ctx, ledger.ItemClass) {
		if err != nil {
			return "", err
		}
		r := &row.Item.Record
		if r.IsRoot() && r.Withdrawn == "" && r.Custodian != custodian && strings.EqualFold(r.Custodian, custodian) {
			return r.Custodian, nil
		}
	}
	return "", nil
}

// roots yields the rows of a collection's uploaded files, and of those that are only expected.
func (l *WorkList) roots(ctx context.Context, collection string) iter.Seq2[*ledger.Row, error] {
	return func(yield func(*ledger.Row, error) bool) {
		for row, err := range l.ledger.Rows(ctx, ledger.ItemClass, ledger.ExpectedClass) {
			wanted := err != nil || row.Item.Record.IsRoot() && row.Item.Record.Collection == collection
			if wanted && !yield(row, err) {
				return
			}
		}
	}
}
