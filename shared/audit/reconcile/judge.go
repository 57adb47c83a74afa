package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// conditions says which states apply to a collection or to the matter.
type conditions struct {
	problem, moving, waiting, review bool
	// paused is set for work that a halt or a freeze has stopped.
	paused bool
}

func (c *conditions) addWork(w *Work) {
	c.add(conditions{moving: w.Active > 0, waiting: w.AwaitingList+w.AwaitingClose > 0, review: w.InReview > 0, paused: w.Halted+w.Frozen > 0})
}

func (c *conditions) add(other conditions) {
	c.problem = c.problem || other.problem
	c.moving = c.moving || other.moving
	c.waiting = c.waiting || other.waiting
	c.review = c.review || other.review
	c.paused = c.paused || other.paused
}

func (c *conditions) state() State {
	switch {
	case c.problem || c.paused:
		return Problem
	case c.moving:
		return Working
	case c.waiting:
		return Waiting
	case c.review:
		return InReview
	}
	return Done
}

func (r *Report) problem(format string, args ...any) {
	r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
}

// judge draws the conclusions from the counts.
func (r *Report) judge(busy bool, unfinished []Correction) {
	r.Problems, r.Next = []string{}, []string{}
	all := conditions{moving: busy}
	for _, c := range r.Collections {
		found := r.judgeCollection(c)
		c.State = found.state()
		all.add(found)
	}
	slices.SortFunc(unfinished, func(a, b Correction) int { return cmp.Compare(a.What, b.What) })
	for _, correction := range unfinished {
		r.problem("A correction was begun and has not finished: %s", correction.What)
		r.adviseOnUnfinished(correction)
	}
	for _, lane := range sortedKeys(r.Frozen) {
		r.problem("The %s lane is frozen: %s", lane, r.Frozen[lane])
		r.advise("Lift the freeze once its cause is put right", "resume")
	}
	if n := r.Messages.Count; n > 0 {
		r.problem("%s in the dead-letter queue could not be read.", plural(n, "message", "messages"))
		r.decide("Read the unreadable messages in an export's dead-letters.jsonl, then dismiss them", "write-off", names(r.Messages)...)
	}
	for _, name := range sortedKeys(r.Other) {
		class := r.Other[name]
		all.addWork(&class.Work)
		if n := class.Dead.Count; n > 0 {
			r.Problems = append(r.Problems, deadRowsProblem(name, n))
			r.adviseOnDeadLetters(class.Dead)
		}
	}
	if n := r.Imbalances.Count; n > 0 {
		r.problem("%s not balance.", plural(n, "thing does", "things do"))
		r.adviseOnImbalances()
	}
	if all.moving {
		r.advise("Work is under way. If it was interrupted on this machine, repeat that command. To follow it", "status", "--watch")
	}
	if all.review {
		r.advise("Documents are held for review", "review")
	}
	all.problem = len(r.Problems) > 0
	r.State = all.state()
	r.Moving = all.moving
	r.Finished = !all.moving && !all.waiting && !all.review && !all.paused
}

func (r *Report) judgeCollection(c *Collection) conditions {
	earlier := len(r.Problems)
	_, frozen := r.Frozen[evidence.IngestLane]
	found := conditions{moving: c.Arriving.Count > 0 && !frozen, paused: c.Arriving.Count > 0 && frozen}
	found.addWork(&c.Work)
	if c.WithdrawnFor == "" {
		r.judgeItems(c)
		r.judgeLists(c)
		found.waiting = found.waiting || c.awaitsListOrClose()
		found.waiting = r.judgeUploads(c, found.moving) || found.waiting
	}
	if c.Halted != "" {
		r.problem("Collection %q is halted: %s", c.Name, c.Halted)
		r.advise("Lift the halt once the quarantined files are understood", "resume", "--collection", c.Name)
	}
	found.problem = len(r.Problems) > earlier || c.Imbalances > 0
	if found.waiting && !found.moving && !slices.ContainsFunc(c.Uploads, Upload.open) {
		r.advise(fmt.Sprintf("When all of collection %q and its hash lists are uploaded, close it with", c.Name), "close", c.Name)
	}
	return found
}

func (r *Report) judgeItems(c *Collection) {
	if n := c.Quarantined.Count; n > 0 {
		r.problem("%s quarantined in collection %q.", plural(n, "item is", "items are"), c.Name)
		r.adviseOnQuarantine(c)
	}
	if n := c.Missing.Count; n > 0 {
		r.problem("%s missing from collection %q.", plural(n, "listed file is", "listed files are"), c.Name)
		r.adviseOnMissing(c)
	}
	if n := c.DeadLetters.Count; n > 0 {
		r.problem("%s in collection %q.", plural(n, "item is a dead letter", "items are dead letters"), c.Name)
		r.adviseOnDeadLetters(c.DeadLetters)
	}
}

func (r *Report) judgeLists(c *Collection) {
	for _, list := range c.HashLists {
		if list.troubled() {
			lines := plural(list.ProblemLines, "line", "lines")
			r.problem("Hash list %q of collection %q has %s that could not be used.", list.Name, c.Name, lines)
			r.decide("Go on without the unusable lines", "write-off", listName(c, list))
			r.adviseOnWithdrawal(c)
		}
	}
}

func (c *Collection) awaitsListOrClose() bool {
	collectors, unsettled := false, false
	for _, list := range c.HashLists {
		collectors = collectors || list.Counts() && list.Applied > 0
		unsettled = unsettled || !list.Settled && list.WrittenOff == "" && list.Withdrawn == ""
	}
	// Only the collector's list can show that an open collection is all there.
	// Without one, a copy that stopped halfway looks just like a whole one.
	return unsettled || !c.Closed && !collectors
}

func deadRowsProblem(class ledger.Class, n int64) string {
	return fmt.Sprintf("Given up on after too many failures: %s.", countRows(class, n))
}

func (u Upload) open() bool { return u.WrittenOff == "" }

// judgeUploads reports whether the collection waits for an upload to finish.
func (r *Report) judgeUploads(c *Collection, moving bool) (waiting bool) {
	for _, upload := range c.Uploads {
		if !upload.open() {
			continue
		}
		waiting = true
		// While work is moving, the mark that finishes the upload may be part of it.
		if moving {
			continue
		}
		if c.Closed {
			r.problem("The upload of %s to collection %q was interrupted and never finished, so the collection may be incomplete.",
				upload.Source, c.Name)
		}
		r.adviseOnUpload(c, upload)
	}
	return waiting
}
