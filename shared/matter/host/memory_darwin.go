package host

import "golang.org/x/sys/unix"

// freeMemory returns half of the machine's memory. macOS keeps little of it free,
// and gives back its caches when they are needed.
func freeMemory() (free int64, known bool) {
	total, err := unix.SysctlUint64("hw.memsize")
	return int64(total / 2), err == nil
}
