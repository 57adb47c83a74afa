//go:build !darwin && !windows

package host

import (
	"os"
	"strconv"
	"strings"
)

// freeMemory returns the bytes that this process could still use.
// A container's limit may be lower than what the machine has.
func freeMemory() (free int64, known bool) {
	meminfo, _ := os.ReadFile("/proc/meminfo")
	_, available, _ := strings.Cut(string(meminfo), "MemAvailable:")
	kilobytes, _, _ := strings.Cut(available, "kB")
	free, err := strconv.ParseInt(strings.TrimSpace(kilobytes), 10, 64)
	if err != nil {
		return 0, false
	}
	free <<= 10
	cgroup, _ := os.ReadFile("/sys/fs/cgroup/memory.max")
	if limit, err := strconv.ParseInt(strings.TrimSpace(string(cgroup)), 10, 64); err == nil {
		free = min(free, limit)
	}
	return free, true
}
