//go:build !linux

package upload

import "os"

func openSource(path string) (*os.File, error) { return os.Open(path) }
