package reconcile

import (
	"fmt"
	"slices"

	"custody/shared/evidence"
)

// A standing is which states apply.
type standing struct{ problem, moving, waiting, review, held bool }

func (s *standing) addWork(w *Work) {
	s.add(standing{moving: w.Active > 0, waiting: w.AwaitingList > 0, review: w.InReview > 0, held: w.Halted+w.Frozen > 0})
}

func (s *standing) add(o standing) {
	*s = standing{s.problem || o.problem, s.moving || o.moving, s.waiting || o.waiting, s.review || o.review, s.held || o.held}
}

func (s *standing) state() State {
	switch {
	case s.problem || s.held:
		return Problem
	case s.moving:
		return Working
	case s.waiting:
		return Waiting
	case s.review:
		return InReview
	}
	return Done
}

func (r *Report) problem(next, format string, args ...any) {
	r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
	r.advise(next)
}

func (r *Report) advise(next string) {
	if !slices.Contains(r.Next, next) {
		r.Next = append(r.Next, next)
	}
}

const (
	adviceQuarantine = "Upload a correct copy of each quarantined file and run `custody accept`, keep it as it is with `custody accept --sha256`, " +
		"or go on without it with `custody write-off`."
	adviceMissing = "Upload each missing file, or go on without it with `custody write-off`."
	adviceDead    = "Put right what the dead letters name, then reprocess them with `custody retry`, or go on without them with `custody write-off`."
)

// judge draws the conclusions from the counts.
func (r *Report) judge(busy bool) {
	r.Problems, r.Next = []string{}, []string{}
	all := standing{moving: busy}
	for _, c := range r.Collections {
		s := r.judgeCollection(c)
		c.State = s.state()
		all.add(s)
	}
	for _, lane := range sortedKeys(r.Frozen) {
		r.problem("Lift the freeze with `custody resume` once its cause is put right.", "The %s lane is frozen: %s", lane, r.Frozen[lane])
	}
	if n := r.Messages.Count; n > 0 {
		r.problem("Read the unreadable messages in an export's dead-letters.jsonl, then dismiss them with `custody write-off`.",
			"%s in the dead-letter queue could not be read.", plural(n, "message", "messages"))
	}
	for _, name := range sortedKeys(r.Other) {
		class := r.Other[name]
		all.addWork(&class.Work)
		if n := class.Dead.Count; n > 0 {
			r.problem(adviceDead, "%s of class %q ended as dead letters.", plural(n, "row", "rows"), name)
		}
	}
	if n := r.Imbalances.Count; n > 0 {
		r.problem("A file uploaded a moment ago gets its row shortly, or at the next `custody close`. "+
			"Any other imbalance means that the store or the ledger was changed from outside: keep both as they are, and compare them with an earlier export.",
			"%s not balance.", plural(n, "thing does", "things do"))
	}
	if all.moving {
		r.advise("Work is under way: follow it with `custody status --watch`. If a run on this machine was interrupted, the same command carries on.")
	}
	if all.review {
		r.advise("Documents are held for review: run `custody review`.")
	}
	all.problem = len(r.Problems) > 0
	r.State, r.Moving, r.Finished = all.state(), all.moving, !all.moving && !all.waiting && !all.review && !all.held
}

func (r *Report) judgeCollection(c *Collection) standing {
	earlier := len(r.Problems)
	if n := c.Quarantined.Count; n > 0 {
		r.problem(adviceQuarantine, "%s quarantined in collection %q.", plural(n, "item is", "items are"), c.Name)
	}
	if n := c.Missing.Count; n > 0 {
		r.problem(adviceMissing, "%s missing from collection %q.", plural(n, "listed file is", "listed files are"), c.Name)
	}
	if n := c.DeadLetters.Count; n > 0 {
		r.problem(adviceDead, "%s in collection %q.", plural(n, "item is a dead letter", "items are dead letters"), c.Name)
	}
	collectors, unsettled := false, false
	for _, list := range c.HashLists {
		collectors = collectors || !list.Own && list.Applied > 0
		unsettled = unsettled || !list.Settled && list.WrittenOff == ""
		if list.troubled() {
			r.problem("Send a corrected hash list, and dismiss the unusable lines with `custody write-off`.",
				"Hash list %q of collection %q has %s that could not be used.", list.Name, c.Name, plural(list.ProblemLines, "line", "lines"))
		}
	}
	if c.Halted != "" {
		r.problem("Lift the halt with `custody resume` once the quarantined files are understood.", "Collection %q is halted: %s", c.Name, c.Halted)
	}

	_, frozen := r.Frozen[evidence.IngestLane]
	s := standing{
		problem: len(r.Problems) > earlier || c.Imbalances > 0,
		moving:  c.Arriving.Count > 0 && !frozen,
		held:    c.Arriving.Count > 0 && frozen,
		// Only the collector's list can show that an open collection is all there.
		// Without one, an upload that stopped halfway looks just like a whole one.
		waiting: unsettled || !c.Closed && !collectors,
	}
	s.addWork(&c.Work)
	if s.waiting && !s.moving {
		r.advise(fmt.Sprintf("When all of collection %q and its hash lists are uploaded, close it with `custody close`.", c.Name))
	}
	return s
}
