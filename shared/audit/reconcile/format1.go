package reconcile

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"custody/shared/evidence"
)

// A report that was derived from an export of format 1 is worded as that format worded
// it, so that verifying the export can compare every byte. Nothing here may change.

func (r *Report) isFormat1() bool { return r.Format == 0 }

// inOwnWording returns the report with the Problems and Next of its own format.
func (r *Report) inOwnWording() *Report {
	if !r.isFormat1() || r.Next == nil {
		return r
	}
	worded := new(*r)
	worded.Problems = slices.Clone(r.Problems)
	worded.Next = []string{}
	advise := func(applies bool, next string) {
		if applies && !slices.Contains(worded.Next, next) {
			worded.Next = append(worded.Next, next)
		}
	}
	const onDeadLetters = "Put right what the dead letters name, then reprocess them with `custody retry`, " +
		"or go on without them with `custody write-off`."
	_, frozen := r.Frozen[evidence.IngestLane]
	review := false
	for _, c := range r.Collections {
		advise(c.Quarantined.Count > 0, "Upload a correct copy of each quarantined file and run `custody accept`, "+
			"keep it as it is with `custody accept --sha256`, or go on without it with `custody write-off`.")
		advise(c.Missing.Count > 0, "Upload each missing file, or go on without it with `custody write-off`.")
		advise(c.DeadLetters.Count > 0, onDeadLetters)
		for _, list := range c.HashLists {
			advise(list.troubled(), "Send a corrected hash list, and dismiss the unusable lines with `custody write-off`.")
		}
		advise(c.Halted != "", "Lift the halt with `custody resume` once the quarantined files are understood.")
		waiting := c.awaitsListOrClose() || c.Work.AwaitingList > 0
		moving := c.Work.Active > 0 || c.Arriving.Count > 0 && !frozen
		advise(waiting && !moving,
			fmt.Sprintf("When all of collection %q and its hash lists are uploaded, close it with `custody close`.", c.Name))
		review = review || c.Work.InReview > 0
	}
	advise(len(r.Frozen) > 0, "Lift the freeze with `custody resume` once its cause is put right.")
	advise(r.Messages.Count > 0,
		"Read the unreadable messages in an export's dead-letters.jsonl, then dismiss them with `custody write-off`.")
	for _, name := range sortedKeys(r.Other) {
		class := r.Other[name]
		review = review || class.Work.InReview > 0
		advise(class.Dead.Count > 0, onDeadLetters)
		if at := slices.Index(worded.Problems, deadRowsProblem(name, class.Dead.Count)); at >= 0 {
			worded.Problems[at] = fmt.Sprintf("%s of class %q ended as dead letters.", plural(class.Dead.Count, "row", "rows"), name)
		}
	}
	advise(r.Imbalances.Count > 0, "A file uploaded a moment ago gets its row shortly, or at the next `custody close`. "+
		"Any other imbalance means that the store or the ledger was changed from outside: "+
		"keep both as they are, and compare them with an earlier export.")
	advise(r.Moving, "Work is under way: follow it with `custody status --watch`. "+
		"If a run on this machine was interrupted, the same command carries on.")
	advise(review, "Documents are held for review: run `custody review`.")
	return worded
}

func format1Items(c *Collection) string {
	return fmt.Sprintf("%s: %s (%s) and %s found inside them (%s)", humanize.Comma(c.Items),
		plural(c.Roots, "file", "files"), size(c.RootBytes), humanize.Comma(c.Items-c.Roots), size(c.Bytes-c.RootBytes))
}

func format1Store(s Store) string {
	text := fmt.Sprintf("%s of files and lists, %s on the record", plural(s.Objects, "upload", "uploads"), humanize.Comma(s.WithRow))
	if s.FolderMarkers > 0 {
		text += ", " + plural(s.FolderMarkers, "folder marker", "folder markers")
	}
	if s.Lost > 0 {
		text += "; " + humanize.Comma(s.Lost) + " lost"
	}
	return text
}

func format1HashList(list HashList) (label, text string) {
	if list.Own {
		return "Transfer", "Custody's own list of " + plural(list.Entries, "file", "files") + ", which guards the upload only"
	}
	text = fmt.Sprintf("%s: %s, %s applied", list.Name, plural(list.Entries, "entry", "entries"), humanize.Comma(list.Applied))
	if list.Absent > 0 {
		text += fmt.Sprintf(" (%s to a file not then uploaded)", humanize.Comma(list.Absent))
	}
	return "Hash list", text
}
