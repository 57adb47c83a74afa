//go:build !linux && !darwin && !windows

package upload

import "os"

func openSource(path string) (*os.File, error) { return os.Open(path) }
