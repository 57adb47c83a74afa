package stack

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

const (
	// outageAttempts and outagePause give a request at least ten minutes without a network.
	outageAttempts = 90
	outagePause    = 10 * time.Second
	// outageNoticeAfter is the attempt at which a user is told why nothing happens.
	outageNoticeAfter = 7
)

// A Patience makes a command wait for a network that has gone. A worker has a queue to try
// again for it, but a command may be hours into a delivery. It begins with AWS's first
// answer, so that a wrong address is still reported at once.
type Patience struct {
	// Notify, unless it is nil, is called about once a minute while the network is away.
	Notify func()

	mu       sync.Mutex
	answered bool
	// failed is when a request last failed to get through, and notified when Notify was last called.
	failed, notified time.Time
}

// Adjust is an adjustment for Open and Caller.
func (p *Patience) Adjust(config *aws.Config) {
	config.Retryer = func() aws.Retryer { return patientRetryer{briefRetryer(), p} }
}

// waitsFor reports whether err is the network's, and is to be waited out.
func (p *Patience) waitsFor(err error) bool {
	if _, cancelled := errors.AsType[*smithy.CanceledError](err); cancelled {
		return false
	}
	_, unsent := errors.AsType[*smithyhttp.RequestSendError](err)
	_, cut := errors.AsType[*net.OpError](err)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.answered && (unsent || cut || errors.Is(err, io.ErrUnexpectedEOF))
}

func (p *Patience) noteFailure(attempt int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failed = time.Now()
	if p.Notify != nil && attempt >= outageNoticeAfter && time.Since(p.notified) >= time.Minute {
		p.notified = p.failed
		p.Notify()
	}
}

func (p *Patience) recentlyOffline() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.failed) < time.Minute
}

// A patientRetryer is the usual one, but for the network's errors.
type patientRetryer struct {
	aws.RetryerV2
	patience *Patience
}

func (patientRetryer) MaxAttempts() int { return outageAttempts }

func (r patientRetryer) IsErrorRetryable(err error) bool {
	return r.patience.waitsFor(err) || r.RetryerV2.IsErrorRetryable(err)
}

func (r patientRetryer) RetryDelay(attempt int, err error) (time.Duration, error) {
	if r.patience.waitsFor(err) {
		r.patience.noteFailure(attempt)
		pause := min(50*time.Millisecond<<min(attempt, 10), outagePause)
		return pause - rand.N(pause/4), nil
	}
	// Just after an outage, a request's attempts were spent on that and not on this error.
	if attempt >= r.RetryerV2.MaxAttempts() && !r.patience.recentlyOffline() {
		return 0, err
	}
	return r.RetryerV2.RetryDelay(attempt, err)
}

func (r patientRetryer) GetAttemptToken(context.Context) (release func(error) error, err error) {
	return func(err error) error {
		r.patience.mu.Lock()
		defer r.patience.mu.Unlock()
		r.patience.answered = r.patience.answered || err == nil
		return nil
	}, nil
}
