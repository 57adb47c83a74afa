package emulator

import (
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

// Faults says what goes wrong. Each share is a probability from 0 to 1.
type Faults struct {
	// Only limits the faults of calls to those that it accepts. If it is nil they
	// strike the programs, and spare people.
	Only func(Call) bool
	// Latency is added to each call.
	Latency time.Duration
	// Throttle refuses a call as too frequent, and Fail as the server's error.
	Throttle, Fail float64
	// LoseReply carries a call out and then drops the connection.
	LoseReply float64
	// CutDownload ends an object's bytes early.
	CutDownload float64
	// Kill ends the calling function with SIGKILL, just before or after its call.
	Kill float64

	// Duplicate delivers a bucket event, a message or a stream batch twice.
	Duplicate float64
	// Reorder holds each bucket event and message back for up to this long, and
	// shuffles each stream batch.
	Reorder time.Duration
	// DropEvent never delivers a bucket event.
	DropEvent float64

	// RefuseTasks, unless empty, is the reason with which ECS refuses every task.
	RefuseTasks string
}

type injector struct{ current atomic.Pointer[Faults] }

func (i *injector) get() Faults {
	if faults := i.current.Load(); faults != nil {
		return *faults
	}
	return Faults{}
}

// SetFaults replaces the faults in force. The zero Faults are none.
func (e *Emulator) SetFaults(faults Faults) { e.faults.current.Store(&faults) }

// injects decides at random whether a fault happens, and counts it by name if it does.
func (e *Emulator) injects(name string, share float64) bool {
	struck := rand.Float64() < share
	if struck {
		e.meter.fault(name)
	}
	return struck
}

// holdBack waits for as long as the faults reorder deliveries.
func (e *Emulator) holdBack() {
	if limit := e.faults.get().Reorder; limit > 0 {
		e.meter.fault("Reorder")
		e.sleep(rand.N(limit))
	}
}

// carryOut answers a call that has been admitted, unless a fault gets in the way.
func (e *Emulator) carryOut(x *exchange, accessKey string) (*http.Response, error) {
	faults := e.faults.get()
	// Pollers have their function's role but no instance. They are AWS's, and never fail.
	program := strings.Contains(accessKey, ".")
	if faults.Only == nil && !program || faults.Only != nil && !faults.Only(x.Call) {
		faults = Faults{}
	}
	time.Sleep(faults.Latency)
	switch {
	case e.injects("Throttle", faults.Throttle):
		if x.Service == "s3" {
			return nil, &refusal{http.StatusServiceUnavailable, "SlowDown", "Please reduce your request rate."}
		}
		return nil, &refusal{http.StatusBadRequest, "ThrottlingException", "Rate exceeded."}
	case e.injects("Fail", faults.Fail):
		return nil, errors.New("an injected failure")
	case rand.Float64() < faults.Kill/2 && e.kill(accessKey):
		panic(http.ErrAbortHandler)
	}
	if x.Operation != "ReceiveMessage" {
		e.meter.call(x.Call)
	}
	response, err := x.answer()
	if err != nil {
		return nil, err
	}
	if rand.Float64() < faults.Kill/2 && e.kill(accessKey) || e.injects("LoseReply", faults.LoseReply) {
		_ = response.Body.Close()
		panic(http.ErrAbortHandler)
	}
	if x.Operation == "GetObject" && response.ContentLength > 0 && e.injects("CutDownload", faults.CutDownload) {
		response.Body = &cut{response.Body, rand.N(response.ContentLength)}
	}
	return response, nil
}

// A cut body fails after its first bytes.
type cut struct {
	io.ReadCloser
	left int64
}

func (c *cut) Read(p []byte) (int, error) {
	if c.left == 0 {
		return 0, io.ErrUnexpectedEOF
	}
	n, err := c.ReadCloser.Read(p[:min(int64(len(p)), c.left)])
	c.left -= int64(n)
	return n, err
}
