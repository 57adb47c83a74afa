package s3store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	// stallTime is how long a reply may send nothing before it counts as cut.
	stallTime = 30 * time.Second
	// maxCuts is how many replies in a row may end without giving a byte.
	maxCuts = 5
)

// A reply is the answer to one GET, which gives up when it stalls.
type reply struct {
	*s3.GetObjectOutput
	cancel context.CancelFunc
}

func (b bucket) get(ctx context.Context, input *s3.GetObjectInput) (*reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	input.Bucket = &b.name
	out, err := b.client.GetObject(ctx, input)
	if err != nil {
		cancel()
		return nil, err
	}
	return &reply{out, cancel}, nil
}

func (r *reply) read(p []byte) (int, error) {
	defer time.AfterFunc(stallTime, r.cancel).Stop()
	return r.Body.Read(p)
}

func (r *reply) close() {
	_ = r.Body.Close()
	r.cancel()
}

// pinned names bytes that cannot change: by version, or failing that by ETag.
type pinned struct {
	bucket
	key, version, etag string
	size               int64
}

// open streams the object. First, unless nil, is a reply that starts at its start.
func (o pinned) open(ctx context.Context, first *reply) io.ReadCloser {
	if o.size <= partSize {
		return &span{ctx: ctx, object: o, end: o.size, reply: first}
	}
	ctx, cancel := context.WithCancel(ctx)
	d := &download{ctx: ctx, cancel: cancel, object: o, first: first}
	for range inFlight {
		d.fetch(nil)
	}
	for d.next < o.size && o.spare.TryAcquire(1) {
		d.borrowed++
		d.fetch(nil)
	}
	return d
}

// A span reads one range, and asks again for the rest when a reply is cut.
type span struct {
	ctx       context.Context
	object    pinned
	next, end int64
	reply     *reply
}

func (s *span) Read(p []byte) (int, error) {
	if s.next == s.end {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), s.end-s.next)]
	for cuts := 1; ; cuts++ {
		if s.reply == nil {
			if err := s.request(); err != nil {
				return 0, s.object.failure("reading", s.object.key, err)
			}
		}
		n, err := s.reply.read(p)
		s.next += int64(n)
		if err != nil {
			_ = s.Close()
		}
		if n > 0 || err == nil {
			return n, nil
		}
		if cuts == maxCuts {
			// The cause is kept as text, so that no caller takes it for the end of the file.
			return 0, s.object.failure("reading", s.object.key, errors.New("the transfer keeps being cut: "+err.Error()))
		}
	}
}

func (s *span) request() error {
	o := s.object
	reply, err := o.get(s.ctx, &s3.GetObjectInput{
		Key: &o.key, VersionId: optional(o.version), IfMatch: optional(o.etag),
		Range: new(fmt.Sprintf("bytes=%d-%d", s.next, s.end-1)),
	})
	if err != nil {
		return err
	}
	// This also catches an object that is longer than its record says.
	if got, want := aws.ToString(reply.ContentRange), fmt.Sprintf("bytes %d-%d/%d", s.next, s.end-1, o.size); got != want {
		reply.close()
		return fmt.Errorf("asked for %s and got %q", want, got)
	}
	s.reply = reply
	return nil
}

func (s *span) Close() error {
	if s.reply != nil {
		s.reply.close()
		s.reply = nil
	}
	return nil
}

// A download reads several spans ahead of its caller, into buffers that it reuses. The
// SDK's transfer manager is no substitute: its stream fails when a reply is cut, and it
// spends a further request on every object.
type download struct {
	ctx    context.Context
	cancel context.CancelFunc
	object pinned
	first  *reply
	// next is where the next fetch starts.
	next    int64
	pending []chan piece
	// borrowed counts the spare pieces that it has.
	borrowed int64
	// current is the piece being read, and unread what is left of it.
	current piece
	unread  []byte
}

type piece struct {
	data []byte
	err  error
}

// fetch starts on the next span, if there is one.
func (d *download) fetch(buffer []byte) {
	length := min(partSize, d.object.size-d.next)
	if length == 0 {
		return
	}
	if buffer == nil {
		buffer = make([]byte, length)
	}
	s := &span{ctx: d.ctx, object: d.object, next: d.next, end: d.next + length, reply: d.first}
	done := make(chan piece, 1)
	d.next = s.end
	d.first = nil
	d.pending = append(d.pending, done)
	go func() {
		defer s.Close()
		_, err := io.ReadFull(s, buffer[:length])
		done <- piece{buffer[:length], err}
	}()
}

func (d *download) Read(p []byte) (int, error) {
	if len(d.unread) == 0 && d.current.err == nil {
		if len(d.pending) == 0 {
			return 0, io.EOF
		}
		spent := d.current.data
		d.current = <-d.pending[0]
		d.pending = d.pending[1:]
		d.unread = d.current.data
		d.fetch(spent)
	}
	if d.current.err != nil {
		return 0, d.current.err
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

func (d *download) Close() error {
	d.cancel()
	d.object.spare.Release(d.borrowed)
	d.borrowed = 0
	return nil
}
