package host

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// freeMemory returns the bytes that this process could still use.
func freeMemory() (free int64, known bool) {
	// MEMORYSTATUSEX.
	var status struct {
		length, memoryLoad   uint32
		totalPhys, availPhys uint64
		_                    [5]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	ok, _, _ := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx").Call(uintptr(unsafe.Pointer(&status)))
	return int64(status.availPhys), ok != 0
}
