// Package reconcile checks that the evidence store, the hash lists, the ledger's
// rows and each container's list of children agree, and says where a matter stands.
package reconcile

import (
	"cmp"
	"maps"
	"slices"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// A State is where a matter or a collection stands.
type State string

// The states. The first that applies is the one reported.
const (
	// Problem needs an operator. Other work may still be moving: see Report.Moving.
	Problem State = "problem"
	Working State = "working"
	// Waiting needs a hash list, or `custody close`.
	Waiting State = "waiting"
	// InReview has nothing left but documents that are held for a person.
	InReview State = "review"
	Done     State = "done"
)

// A Report is the reconciliation of a matter. It holds no time, so the same
// facts always give the same Report.
type Report struct {
	// Format is evidence.Format, or 0 in a report of format 1.
	Format int   `json:"format,omitempty" since:"2"`
	State  State `json:"state"`
	// Moving is set while work can go on with no operator.
	Moving bool `json:"moving"`
	// Finished is set when nothing is moving, waiting or held, problems or not.
	Finished bool `json:"finished"`
	// Problems has a sentence for each kind of custody problem, and Next says what to do.
	Problems []string `json:"problems"`
	Next     []string `json:"next"`

	Total       Counts        `json:"total"`
	Collections []*Collection `json:"collections"`
	// Imbalances names what does not balance, in any collection or in none.
	Imbalances List `json:"imbalances"`

	Frozen map[evidence.Lane]string `json:"frozen,omitempty"`
	// Messages are dead letters that could not be read.
	Messages           List `json:"unreadable_messages,omitzero"`
	MessagesWrittenOff List `json:"unreadable_messages_written_off,omitzero"`
	// Other covers the classes of row that the pipeline does not itself define.
	Other map[ledger.Class]*Class `json:"other,omitempty"`

	// Corrections are what operators have changed, in the order that they did it.
	Corrections Bounded[Correction] `json:"corrections,omitzero" since:"2"`
	// Mismatches are the times that a file was not as expected, settled or not, by path.
	Mismatches Bounded[Mismatch] `json:"mismatches,omitzero" since:"2"`
	// Pairs are the missing files that probably came under another name, by path.
	Pairs Bounded[Pair] `json:"likely_pairs,omitzero" since:"2"`
}

// Counts describes a set of items.
type Counts struct {
	Items int64 `json:"items"`
	// Roots counts the rows for uploads, those of files that never came included.
	Roots int64 `json:"roots"`
	// Received counts the roots whose bytes were received. The others are missing,
	// or could not be uploaded.
	Received int64 `json:"received,omitempty" since:"2"`
	// Withdrawn and Retired count the items that are marked so. They are in every other count too.
	Withdrawn int64 `json:"withdrawn_items,omitempty" since:"2"`
	Retired   int64 `json:"retired_items,omitempty" since:"2"`
	// NoCustodian counts the files received that have no custodian and are not withdrawn.
	NoCustodian int64 `json:"no_custodian,omitempty" since:"2"`
	// Bytes covers every item, so a child's bytes are also in its parent's.
	Bytes     int64                        `json:"bytes"`
	RootBytes int64                        `json:"root_bytes"`
	Status    map[evidence.Status]int64    `json:"status"`
	Exception map[evidence.Exception]int64 `json:"exception"`
	// Integrity counts roots.
	Integrity map[evidence.Integrity]int64 `json:"integrity"`
	// Unlogged items have no event yet, so an export has no row for them.
	Unlogged int64 `json:"unlogged,omitempty"`
}

func newCounts() Counts {
	return Counts{
		Status: map[evidence.Status]int64{}, Exception: map[evidence.Exception]int64{}, Integrity: map[evidence.Integrity]int64{},
	}
}

func (c *Counts) add(r *evidence.Record) {
	c.Items++
	c.Bytes += r.Bytes()
	c.Status[r.Status]++
	if r.Exception != "" {
		c.Exception[r.Exception]++
	}
	if r.Withdrawn != "" {
		c.Withdrawn++
	}
	if r.Retired {
		c.Retired++
	}
	if r.IsRoot() && r.Size != nil {
		c.Received++
		if r.Custodian == "" && r.Withdrawn == "" {
			c.NoCustodian++
		}
	}
	if r.IsRoot() {
		c.Roots++
		c.RootBytes += r.Bytes()
		if r.Integrity != "" {
			c.Integrity[r.Integrity]++
		}
	}
}

// A Collection is the reconciliation of one collection.
type Collection struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Closed bool   `json:"closed"`
	Halted string `json:"halted,omitempty"`
	// WithdrawnFor holds the operator's reason for taking the collection back.
	WithdrawnFor string `json:"withdrawn,omitempty" since:"2"`
	Counts
	Work      Work       `json:"work"`
	Store     Store      `json:"store"`
	Parents   Parents    `json:"parents"`
	HashLists []HashList `json:"hashlists"`
	// Imbalances is this collection's share of Report.Imbalances.
	Imbalances int64 `json:"imbalances"`

	// The first three are problems until they are written off.
	Quarantined List `json:"quarantined,omitzero"`
	Missing     List `json:"missing,omitzero"`
	DeadLetters List `json:"dead_letters,omitzero"`
	WrittenOff  List `json:"written_off,omitzero"`
	Unlisted    List `json:"unlisted,omitzero"`
	// Arriving objects are stored, and their rows are still to come.
	Arriving List `json:"arriving,omitzero"`
	// Uploads have begun and not finished. Once the collection is closed, each is a
	// problem until it is written off.
	Uploads []Upload `json:"unfinished_uploads,omitempty" since:"2"`

	// marks holds the state of each source that has been uploaded, by its path.
	marks map[string]*sourceMarks
}

// Work counts open rows by what they are waiting for.
type Work struct {
	// Active rows are with a worker, or will be.
	Active       int64 `json:"active"`
	AwaitingList int64 `json:"awaiting_list"`
	// AwaitingClose rows are the first parts of sets.
	AwaitingClose int64 `json:"awaiting_close,omitempty" since:"2"`
	Halted        int64 `json:"halted"`
	Frozen        int64 `json:"frozen"`
	InReview      int64 `json:"in_review"`

	open map[place]int64
}

type place struct {
	lane   evidence.Lane
	parked ledger.ParkReason
}

func (w *Work) add(s *Subject) {
	if s.Lane == "" && !s.Ahead {
		return
	}
	if w.open == nil {
		w.open = map[place]int64{}
	}
	w.open[place{s.Lane, s.Parked}]++
}

// classify counts the open rows. One parked for a reason that has since been lifted
// is about to be offered again, and one in a frozen lane is about to be parked.
func (w *Work) classify(halted bool, frozen map[evidence.Lane]string) {
	for at, n := range w.open {
		_, isFrozen := frozen[at.lane]
		switch {
		case at.parked == ledger.InReview:
			w.InReview += n
		case at.parked == ledger.AwaitingList:
			w.AwaitingList += n
		case at.parked == ledger.AwaitingClose:
			w.AwaitingClose += n
		case at.parked == ledger.Halted && halted:
			w.Halted += n
		case isFrozen:
			w.Frozen += n
		default:
			w.Active += n
		}
	}
	w.open = nil
}

// Store sets the listing of the evidence store against the rows. It counts object
// versions, those of hash lists included.
type Store struct {
	Objects       int64 `json:"objects"`
	WithRow       int64 `json:"with_row"`
	FolderMarkers int64 `json:"folder_markers"`
	// Lost versions are named by a row and are not in the store.
	Lost int64 `json:"lost"`
}

// Parents sets the items that list children against the children's rows.
type Parents struct {
	Count int64 `json:"count"`
	// Listed is how many children they list, and Found how many rows name them.
	Listed int64 `json:"listed"`
	Found  int64 `json:"found"`
}

// A HashList is one version of one hash list. Its Problems are cut to the first few.
type HashList struct {
	ID evidence.ItemID `json:"id"`
	ledger.HashList
	// ProblemLines counts the lines under all of its problems.
	ProblemLines int64 `json:"problem_lines"`
}

func (l *HashList) troubled() bool {
	return l.ProblemLines > 0 && l.WrittenOff == "" && l.Withdrawn == ""
}

// A Class sums up the rows of one class. A dead one is written off if its Data
// has a "written_off".
type Class struct {
	Rows       int64 `json:"rows"`
	Work       Work  `json:"work"`
	Dead       List  `json:"dead,omitzero"`
	WrittenOff List  `json:"written_off,omitzero"`
}

// named is how many entries of a List are kept.
const named = 25

// A List counts things exactly, and names the first few: roots first, then by path.
type List struct {
	Count int64   `json:"count"`
	First []Entry `json:"first,omitempty"`
}

// An Entry names one thing in a List.
type Entry struct {
	ID         evidence.ItemID `json:"id,omitempty"`
	Collection string          `json:"collection,omitempty"`
	Path       string          `json:"path,omitempty"`
	Child      bool            `json:"child,omitempty"`
	Detail     string          `json:"detail,omitempty"`
	// Remedy says what mends an imbalance, if that is known.
	Remedy Remedy `json:"remedy,omitempty" since:"2"`
}

// A Remedy is what an operator can do about an imbalance.
type Remedy string

// The remedies.
const (
	UploadAgain  Remedy = "upload_again"
	ExtractAgain Remedy = "extract_again"
)

func (l *List) add(entry Entry) {
	l.Count++
	at, _ := slices.BinarySearchFunc(l.First, entry, func(a, b Entry) int {
		switch {
		case a.Child && !b.Child:
			return 1
		case b.Child && !a.Child:
			return -1
		}
		return cmp.Or(
			cmp.Compare(a.Collection, b.Collection), cmp.Compare(a.Path, b.Path), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Detail, b.Detail))
	})
	if at < named {
		l.First = slices.Insert(l.First[:min(len(l.First), named-1)], at, entry)
	}
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// DropWording clears the sentences that are this package's own, and which another
// release may put otherwise. What is left is counts, states and quotations of the log.
func (r *Report) DropWording() {
	r.Problems, r.Next = nil, nil
	for i := range r.Corrections.First {
		r.Corrections.First[i].What = ""
	}
	for i := range r.Mismatches.First {
		r.Mismatches.First[i].Outcome = ""
	}
	lists := []*List{&r.Imbalances}
	for _, c := range r.Collections {
		if c != nil {
			lists = append(lists, &c.Arriving)
		}
	}
	for _, list := range lists {
		for i := range list.First {
			list.First[i].Detail = ""
		}
	}
}
