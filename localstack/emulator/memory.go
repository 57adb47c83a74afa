package emulator

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"strconv"
	"sync"
	"time"
)

// memoryLimits holds programs to the template's memory. It samples /proc, because a
// control group would need root. A spike between two samples goes unseen.
type memoryLimits struct {
	mu sync.Mutex
	// megabytes holds the limit of each program that is at work, by access key.
	megabytes map[string]int
}

const memorySamplePeriod = 200 * time.Millisecond

// impose holds a program and all that it starts to a limit, until lift is called.
func (m *memoryLimits) impose(accessKey string, megabytes int) (lift func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.megabytes == nil {
		m.megabytes = map[string]int{}
	}
	m.megabytes[accessKey] = megabytes
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.megabytes, accessKey)
	}
}

func (m *memoryLimits) current() map[string]int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.megabytes)
}

// enforceMemory kills each program that is over its limit, until the emulator closes.
func (e *Emulator) enforceMemory() {
	for e.sleep(memorySamplePeriod) {
		limits := e.memory.current()
		if len(limits) == 0 {
			continue
		}
		children := childrenByParent()
		for accessKey, limit := range limits {
			family := withDescendants(e.pidOf(accessKey), children)
			used := 0
			for _, pid := range family {
				used += privateBytes(pid)
			}
			if used>>20 <= limit {
				continue
			}
			e.overLimit(fmt.Sprintf("%s used %d MB, and has %d", accessKey, used>>20, limit))
			for _, pid := range family {
				killProcess(pid)
			}
		}
	}
}

// childrenByParent returns the machine's process tree. Without /proc it is empty.
func childrenByParent() map[int][]int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The parent follows the name, which may hold anything, and the state; see proc_pid_stat(5).
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		var state string
		var parent int
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}

func withDescendants(pid int, children map[int][]int) []int {
	if pid == 0 {
		return nil
	}
	family := []int{pid}
	for _, child := range children[pid] {
		family = append(family, withDescendants(child, children)...)
	}
	return family
}

// privateBytes leaves out pages of files, which a kernel drops before it kills anything.
func privateBytes(pid int) int {
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var size, resident, shared int
	// A process that has just ended has no memory.
	_, _ = fmt.Sscan(string(statm), &size, &resident, &shared)
	return (resident - shared) * os.Getpagesize()
}
