package main

import _ "unsafe"

// Wine 8 rejects the call behind os.RemoveAll, so tools/test-windows adds this file to the
// command. It switches on the way that Go has for older releases of Windows.
//
//go:linkname deleteAsOnOlderWindows internal/syscall/windows.TestDeleteatFallback
var deleteAsOnOlderWindows bool

func init() { deleteAsOnOlderWindows = true }
