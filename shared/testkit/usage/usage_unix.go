//go:build unix

package usage

import (
	"syscall"
	"testing"
	"time"
)

// ProcessorTime is steadier than the clock on a machine that has other work.
func ProcessorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
