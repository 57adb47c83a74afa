package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
	"custody/shared/extract"
)

const (
	// childrenInFlight hides the wait for a sync or a request behind the others.
	childrenInFlight = 32
	// messageBatch is what SQS takes in one call.
	messageBatch = 10
	// A checkpoint costs one write, and bounds what a crash makes us repeat.
	checkpointChildren = 1000
	checkpointBytes    = 128 << 20
	checkpointInterval = 10 * time.Second
)

// An expansion is the extract.Receiver of one attempt. It keeps the write order:
// bytes, child rows, child messages, checkpoint, and then the parent's commit.
type expansion struct {
	a    *Attempt
	ctx  context.Context
	text *spool.Spool

	// list and expanded cover every child so far, stored yet or not.
	list     evidence.ChildList
	expanded int64
	saved    time.Time

	// next is the child being received, and content its bytes.
	next    *ledger.Item
	content *spool.Spool

	inHand  *childrenInHand
	storing errgroup.Group
	mu      sync.Mutex
	unsent  []evidence.ItemID
	failure error
}

func newExpansion(ctx context.Context, a *Attempt) *expansion {
	e := &expansion{
		a: a, ctx: ctx, text: spool.New(a.Matter.Scratch, spool.SHA256),
		list: a.Row.Item.Checkpoint, expanded: a.Row.Item.Expanded, saved: time.Now(),
	}
	e.storing.SetLimit(cmp.Or(a.worker.config.ChildrenInFlight, childrenInFlight))
	return e
}

func (e *expansion) Write(p []byte) (int, error) { return e.text.Write(p) }

func (e *expansion) BeginChild(parentType evidence.Type, child extract.Child) (io.Writer, error) {
	parent := &e.a.Row.Item.Record
	path := evidence.EscapeName(strings.Trim(strings.ReplaceAll(child.Path, "\x00", ""), "/"))
	if path == "" {
		path = evidence.CleanText(child.Locator)
	}
	record := evidence.Record{
		ItemID: evidence.ChildID(parent.ItemID, child.Locator), ParentID: parent.ItemID, RootID: parent.RootID, FamilyID: parent.FamilyID,
		Depth: parent.Depth + 1, Position: e.list.Count + 1, Generation: parent.Generation,
		Collection: parent.Collection, Custodian: parent.Custodian, Path: parent.Path + "/" + path, Name: baseName(path),
		FileModified: evidence.CleanTime(child.Modified), FileCreated: evidence.CleanTime(child.Created),
		FileAccessed: evidence.CleanTime(child.Accessed), Rendition: child.Rendition, Inline: child.Inline, Status: evidence.Pending,
		Retired: parent.Retired,
	}
	if parentType.Kind == evidence.Container && parent.FamilyID == parent.ItemID {
		record.FamilyID = record.ItemID
	}
	origin := &ledger.Origin{
		Declared: evidence.CleanText(child.Declared), Folder: evidence.CleanText(child.Folder), Extraction: e.a.Row.Item.Extraction,
	}
	e.next = &ledger.Item{Record: record, WantOCR: e.a.Row.Item.WantOCR, Origin: origin}
	e.content = spool.New(e.a.Matter.Scratch, spool.Three)
	return e.content, nil
}

func (e *expansion) EndChild(fault *evidence.Fault) error {
	item, content, parent := e.next, e.content, e.a.Row.Item
	if err := content.Finish(); err != nil {
		return err
	}
	e.content = nil
	size := content.Size()
	e.list.Add(item.Record.ItemID)
	e.expanded += size
	item.Origin.Fault = fault
	if fault == nil || size > 0 {
		item.Record.Size, item.Record.Digests = &size, content.Digests
		item.Origin.Allowance = scale(allowance(parent, e.a.Settings), float64(size)/float64(max(1, parent.Record.Bytes(), e.expanded)))
	}
	e.place(item, content)

	due := e.list.Count-parent.Checkpoint.Count >= checkpointChildren || e.expanded-parent.Expanded >= checkpointBytes ||
		time.Since(e.saved) >= checkpointInterval
	if due && e.inHand.mayWait() {
		return e.checkpoint()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.failure
}

// place sees to a child on another goroutine: it is extracted in hand, or else stored for any worker.
func (e *expansion) place(item *ledger.Item, content *spool.Spool) {
	done := func(finished bool) {
		defer content.Close()
		if finished {
			return
		}
		if err := e.store(e.a.cleanupCtx, item, content); err != nil {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.failure = err
		}
	}
	if e.inHand == nil {
		e.inHand = newChildrenInHand(e.ctx, e.a)
	}
	if e.inHand.take(item, content, done) {
		return
	}
	e.storing.Go(func() error {
		done(false)
		return nil
	})
}

func (e *expansion) store(ctx context.Context, item *ledger.Item, content *spool.Spool) error {
	if err := e.a.lease.Store(ctx); err != nil {
		return err
	}
	// Bytes before the row: a crash here strands a harmless blob, whereas the
	// other order leaves a record that points at nothing.
	if item.Record.Size != nil {
		if err := e.a.Keep(ctx, content); err != nil {
			return err
		}
	}
	var happened ledger.EventType
	row, err := e.a.worker.ledger.UpdateFrom(ctx, &ledger.Row{ID: item.Record.ItemID}, func(row *ledger.Row) (*ledger.Event, error) {
		event, err := registerChild(row, item)
		happened = ""
		if event != nil {
			happened = event.Type
		}
		return event, err
	})
	if err != nil {
		return err
	}
	if happened != "" {
		e.a.worker.observe(e.a.Lane, happened, &evidence.Record{}, row)
	}
	if !row.Work.Ready() || row.Work.Lane != evidence.IngestLane {
		return nil
	}
	e.mu.Lock()
	var batch []evidence.ItemID
	e.unsent = append(e.unsent, row.ID)
	if len(e.unsent) == messageBatch {
		batch, e.unsent = e.unsent, nil
	}
	e.mu.Unlock()
	return e.send(ctx, batch)
}

func (e *expansion) send(ctx context.Context, ids []evidence.ItemID) error {
	if len(ids) == 0 {
		return nil
	}
	return e.a.Matter.Queue.Send(ctx, evidence.IngestLane, ids...)
}

// flush waits until every child so far has its row and its message.
func (e *expansion) flush() error {
	if e.inHand != nil {
		e.inHand.group.Wait()
	}
	_ = e.storing.Wait()
	if e.failure == nil {
		e.failure, e.unsent = e.send(e.a.cleanupCtx, e.unsent), nil
	}
	return e.failure
}

func (e *expansion) checkpoint() error {
	if err := e.flush(); err != nil || e.list == e.a.Row.Item.Checkpoint {
		return err
	}
	e.saved = time.Now()
	return e.a.Commit(e.a.cleanupCtx, func(row *ledger.Row) (*ledger.Event, error) {
		row.Item.Checkpoint, row.Item.Expanded, row.Work.Attempts = e.list, e.expanded, 0
		return nil, nil
	})
}

// finish stores the text, and returns its SHA-256 if there is any.
func (e *expansion) finish(ctx context.Context) (evidence.Digest, error) {
	if err := errors.Join(e.flush(), e.text.Finish()); err != nil || e.text.Size() == 0 {
		return "", err
	}
	if record := &e.a.Row.Item.Record; !record.IsRoot() && record.SHA256 == e.text.Digests.SHA256 {
		// Plain text is its own text, and a child's bytes are a blob already.
		return record.SHA256, nil
	}
	// The bytes of a child in hand share a write with its text.
	var own errgroup.Group
	if e.a.held != nil {
		own.Go(e.a.lease.Prepare)
	}
	err := e.a.Keep(ctx, e.text)
	return e.text.Digests.SHA256, errors.Join(err, own.Wait())
}

func (e *expansion) close() {
	if e.inHand != nil {
		e.inHand.stop()
	}
	_ = e.storing.Wait()
	if e.content != nil {
		e.content.Close()
	}
	e.text.Close()
}
