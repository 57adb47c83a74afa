//go:build unix && !linux

package outside

import (
	"fmt"
	"os/exec"
	"strings"
)

// Memory returns the resident bytes of the group's processes.
func (g *Group) Memory() int64 {
	listing, _ := exec.Command("/bin/ps", "-A", "-o", "pgid=", "-o", "rss=").Output()
	var total int64
	for line := range strings.Lines(string(listing)) {
		var id int
		var kibibytes int64
		if _, err := fmt.Sscan(line, &id, &kibibytes); err == nil && id == g.id() {
			total += kibibytes << 10
		}
	}
	return total
}
