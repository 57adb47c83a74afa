package threads

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"

	"custody/shared/analysis"
	"custody/shared/internal/recordfile"
)

// maxDepth bounds the length of a ThreadID. A mail further down is listed beside its parent.
const maxDepth = 40

// name gives each mail its ThreadID, and files its result under its place.
func (r *run) name(ctx context.Context) error {
	threadIDs, err := recordfile.New[string](r.Scratch)
	if err != nil {
		return err
	}
	defer threadIDs.Close()
	for rank := int64(1); rank <= r.nodes.count && ctx.Err() == nil; rank++ {
		thread, err := r.place(rank, threadIDs)
		if err != nil {
			return err
		}
		n := r.nodes.get(rank)
		if n.Cover == 0 {
			thread.InclusiveReason = n.Reason.String()
		} else {
			thread.CoveredBy = r.nodes.get(n.Cover).Place
		}
		value, err := json.Marshal(thread)
		if err != nil {
			return err
		}
		if err := r.byPlace.Add(binary.BigEndian.AppendUint64(nil, uint64(n.Place)), value); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// place puts a mail under its parent, which has a lower rank and so has been placed already.
func (r *run) place(rank int64, threadIDs *recordfile.File[string]) (thread analysis.Thread, err error) {
	first := r.nodes.first(rank)
	name := r.nodes.get(first).Name
	// The letter keeps a spreadsheet from taking the id for a number.
	thread.ThreadGroup = "T" + string(name[:])

	parent := r.nodes.get(rank).Parent
	if parent != 0 && r.nodes.get(parent).Depth == maxDepth {
		parent = r.nodes.get(parent).Parent
	}
	depth := int64(1)
	if parent == 0 {
		r.nodes.update(first, func(n *node) { n.Starts++ })
		thread.ThreadID = thread.ThreadGroup + block(r.nodes.get(first).Starts)
	} else {
		r.nodes.update(parent, func(n *node) { n.Replies++ })
		above := r.nodes.get(parent)
		parentID, err := threadIDs.Get(above.ThreadID)
		if err != nil {
			return thread, err
		}
		thread.ThreadID = *parentID + block(above.Replies)
		depth = above.Depth + 1
	}
	at, err := threadIDs.Put(&thread.ThreadID)
	r.nodes.update(rank, func(n *node) {
		n.ThreadID = at
		n.Parent = parent
		n.Depth = depth
	})
	return thread, err
}

// block writes a mail's number among its parent's replies so that it sorts as text.
func block(n int64) string {
	if n > 9999 {
		return fmt.Sprintf("-x%010d", n)
	}
	return fmt.Sprintf("-%04d", n)
}
