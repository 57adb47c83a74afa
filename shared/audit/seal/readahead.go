package seal

import (
	"bytes"
	"context"
	"io"

	"custody/shared/backend/store"
)

const (
	// segmentsAhead hides the wait for each segment's request behind the others.
	segmentsAhead = 16
	// bytesAhead is how much of each is read before its turn, which is all of a small one.
	bytesAhead = 256 << 10
)

// A readAhead opens a run of segments before they are asked for.
type readAhead struct {
	log    store.Blobs
	ctx    context.Context
	cancel context.CancelFunc
	// started is the last segment that is being opened, and last is the last of the run.
	started, last int64
	pending       []chan opened
}

type opened struct {
	stream io.ReadCloser
	err    error
}

// newReadAhead begins on the segments from first to last. The caller closes it.
func newReadAhead(ctx context.Context, log store.Blobs, first, last int64) *readAhead {
	r := &readAhead{log: log, started: first - 1, last: last}
	r.ctx, r.cancel = context.WithCancel(ctx)
	for range segmentsAhead {
		r.start()
	}
	return r
}

func (r *readAhead) start() {
	if r.started == r.last {
		return
	}
	r.started++
	key := keyOf(segments, r.started)
	done := make(chan opened, 1)
	r.pending = append(r.pending, done)
	go func() { done <- r.open(key) }()
}

func (r *readAhead) open(key string) opened {
	stream, err := r.log.Open(r.ctx, key)
	if _, local := stream.(store.LocalFile); err != nil || local {
		return opened{stream, err}
	}
	head, err := io.ReadAll(io.LimitReader(stream, bytesAhead))
	if err != nil {
		stream.Close()
		return opened{err: err}
	}
	return opened{stream: struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), stream), stream}}
}

// next returns the next segment of the run, which the caller closes.
func (r *readAhead) next() (io.ReadCloser, error) {
	segment := <-r.pending[0]
	r.pending = r.pending[1:]
	r.start()
	return segment.stream, segment.err
}

func (r *readAhead) close() {
	r.cancel()
	for _, pending := range r.pending {
		if segment := <-pending; segment.err == nil {
			segment.stream.Close()
		}
	}
}
