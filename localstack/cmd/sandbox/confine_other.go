//go:build unix && !linux

package main

import "errors"

// restrictSystemCalls does nothing, since only Linux has prctl.
func restrictSystemCalls() error { return nil }

func enterImage(string, int) error { return errors.New("an image runs only on Linux") }
