// Package threads is the analysis that groups mail into conversations, and marks the
// inclusive mails: those that hold something which no later one does.
//
// Headers only suggest which mails to compare, and the text decides. A mail that is wrongly
// marked inclusive costs a reviewer a minute, whereas the opposite mistake hides evidence.
//
// Everything that grows with the number of mails is on disk, and each mail is compared
// with a fixed number of others, so one enormous thread costs no more than many small ones.
package threads

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"iter"

	"custody/shared/analysis"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
	"custody/shared/internal/recordfile"
)

// A reason says why a mail is inclusive, unless one that covers it is found.
type reason int64

const (
	// message means that no later mail was found to hold all of its words.
	message reason = iota
	// attachment means that a later mail holds its words, but not all of its attachments.
	attachment
	// draft means that it has no sent time. Nothing covers it.
	draft
	// unread means that it or an attachment was not read in full, or that it is too long
	// to compare. Nothing covers it.
	unread
)

// String returns the value of InclusiveReason.
func (r reason) String() string {
	return [...]string{message: "Message", attachment: "Attachment", draft: "Draft", unread: "Unread"}[r]
}

// An Analysis fills in analysis.Thread for each family that a mail heads. The result
// does not depend on the order of the families.
type Analysis struct {
	Source analysis.Source
	// Scratch is a folder for temporary files, or empty for the system's.
	Scratch string
}

// A run is one application of the analysis. A mail's rank is its place in order of time, from 1.
type run struct {
	Analysis
	contents *recordfile.File[content]
	nodes    *nodeTable
	// byTime holds envelopes. The next two hold ranks, under what may join them. The last holds the results.
	byTime, byID, bySubject, byPlace *disksort.Sorter
}

// An envelope is what is known of a mail before it has a rank.
type envelope struct {
	Place   int64
	Content recordfile.Place
	Length  int
	ItemID  evidence.ItemID
	Subject evidence.Digest
	Headers headers
	Reason  reason
}

// Apply implements analysis.Analysis.
func (a Analysis) Apply(ctx context.Context, families analysis.Families) analysis.Families {
	return analysis.Sequence(func(emit func(*analysis.Family) error) (err error) {
		r := &run{Analysis: a}
		if r.contents, err = recordfile.New[content](a.Scratch); err != nil {
			return err
		}
		defer r.contents.Close()
		if r.nodes, err = newNodeTable(a.Scratch); err != nil {
			return err
		}
		defer r.nodes.close()
		for _, sorter := range []**disksort.Sorter{&r.byTime, &r.byID, &r.bySubject, &r.byPlace} {
			*sorter = disksort.New(a.Scratch)
			defer (*sorter).Close()
		}
		if err := r.read(ctx, families); err != nil {
			return err
		}
		for _, step := range []func(context.Context) error{r.rank, r.linkByHeaders, r.linkByText, r.findCovers, r.name} {
			if err := errors.Join(step(ctx), r.nodes.err); err != nil {
				return err
			}
		}
		return r.fill(families, emit)
	})
}

func isMail(f *analysis.Family) bool {
	return len(f.Documents) > 0 && f.Documents[0].Record.Kind == evidence.Email
}

// read takes in every mail.
func (r *run) read(ctx context.Context, families analysis.Families) error {
	var place int64
	return analysis.Each(ctx, families, r.readMail, func(f *analysis.Family, envelopes []*envelope) error {
		place++
		if !isMail(f) {
			return nil
		}
		e := envelopes[0]
		e.Place = place
		value, err := json.Marshal(e)
		if err != nil {
			return err
		}
		// Of two mails with one time, only the longer can hold the other.
		key := binary.BigEndian.AppendUint64(nil, uint64(f.Documents[0].Record.EmailSent.Unix())+1<<63)
		key = binary.BigEndian.AppendUint32(key, uint32(e.Length))
		return r.byTime.Add(append(key, e.ItemID...), value)
	})
}

// readMail stores the content of a mail that heads its family. For any other document it returns nil.
func (r *run) readMail(ctx context.Context, f *analysis.Family, d *analysis.Document) (*envelope, error) {
	if d != f.Documents[0] || !isMail(f) {
		return nil, nil
	}
	c, err := readContent(ctx, r.Source, f)
	if err != nil {
		return nil, err
	}
	e := &envelope{Length: len(c.Body), ItemID: d.Record.ItemID, Subject: subjectKey(d.Record.EmailSubject), Reason: c.Reason}
	if e.Headers, err = readHeaders(ctx, r.Source, d.Record); err != nil {
		return nil, err
	}
	e.Content, err = r.contents.Put(c)
	return e, err
}

// rank gives each mail its node, and files it under its ids and its subject.
func (r *run) rank(ctx context.Context) error {
	for pair, err := range r.byTime.Drain(ctx) {
		var e envelope
		if err == nil {
			err = json.Unmarshal(pair.Value, &e)
		}
		if err != nil {
			return err
		}
		n := node{Place: e.Place, Content: e.Content, Length: int64(e.Length), Reason: e.Reason}
		copy(n.Name[:], e.ItemID)
		rank := r.nodes.add(n)
		if err := r.addLinks(rank, e.Headers); err != nil {
			return err
		}
		if e.Subject != "" {
			if err := r.bySubject.Add([]byte(e.Subject), binary.BigEndian.AppendUint64(nil, uint64(rank))); err != nil {
				return err
			}
		}
	}
	return nil
}

// fill passes the families on, with their results.
func (r *run) fill(families analysis.Families, emit func(*analysis.Family) error) error {
	results, stop := iter.Pull2(r.byPlace.Sorted())
	defer stop()
	var place int64
	for f, err := range families {
		if err != nil {
			return err
		}
		place++
		if isMail(f) {
			pair, err, found := results()
			if err != nil {
				return err
			}
			if !found || int64(binary.BigEndian.Uint64(pair.Key)) != place {
				return errors.New("the documents changed while they were being threaded")
			}
			var thread analysis.Thread
			if err := json.Unmarshal(pair.Value, &thread); err != nil {
				return err
			}
			for _, d := range f.Documents {
				d.Thread = analysis.Thread{ThreadGroup: thread.ThreadGroup, ThreadID: thread.ThreadID}
			}
			f.Documents[0].Thread = thread
		}
		if err := emit(f); err != nil {
			return err
		}
	}
	return nil
}
