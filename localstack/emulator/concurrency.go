package emulator

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
)

// ErrThrottled is the error of an invocation for which Lambda has no concurrency left.
var ErrThrottled = errors.New("throttled")

// leastUnreserved is how much of an account's concurrency no function may reserve.
const leastUnreserved = 100

// concurrency shares out an account's limit as Lambda does. A function with a
// reservation may use that and no more, and the others share what is left.
type concurrency struct {
	limit int

	mu                sync.Mutex
	reserved, running map[*function]int
}

func newConcurrency(limit int) *concurrency {
	return &concurrency{limit: limit, reserved: map[*function]int{}, running: map[*function]int{}}
}

// reserve sets a function's reservation, if the account can spare it.
func (c *concurrency) reserve(f *function, amount int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if least := min(c.limit, leastUnreserved); c.unreserved()+c.reserved[f]-amount < least {
		return &refusal{http.StatusBadRequest, "InvalidParameterValueException",
			fmt.Sprintf("reserving %d for %s would leave the account under %d unreserved", amount, f.Name, least)}
	}
	c.reserved[f] = amount
	return nil
}

func (c *concurrency) unreserved() int {
	left := c.limit
	for _, amount := range c.reserved {
		left -= amount
	}
	return left
}

// acquire takes a slot for one invocation, and reports whether there was one.
func (c *concurrency) acquire(f *function) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.free(f) <= 0 {
		return false
	}
	c.running[f]++
	return true
}

func (c *concurrency) free(f *function) int {
	if amount, ok := c.reserved[f]; ok {
		return amount - c.running[f]
	}
	free := c.unreserved()
	for other, running := range c.running {
		if _, ok := c.reserved[other]; !ok {
			free -= running
		}
	}
	return free
}

func (c *concurrency) release(f *function) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running[f]--
}
