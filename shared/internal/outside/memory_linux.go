package outside

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// Memory returns the bytes that the group's processes share with no file.
func (g *Group) Memory() int64 {
	entries, _ := os.ReadDir("/proc")
	var pages int64
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if id, err := syscall.Getpgid(pid); err != nil || id != g.id() {
			continue
		}
		// proc_pid_statm(5). A process that has just ended counts as 0.
		statm, _ := os.ReadFile("/proc/" + entry.Name() + "/statm")
		var size, resident, shared int64
		if _, err := fmt.Sscan(string(statm), &size, &resident, &shared); err == nil {
			pages += resident - shared
		}
	}
	return pages * int64(os.Getpagesize())
}
