package main

import (
	"path/filepath"
	"strings"
)

// itemNames returns COLLECTION/PATH arguments as the matter writes them.
func itemNames(args []string) []string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = itemName(arg, filepath.Separator)
	}
	return names
}

// itemName takes a path that was typed with the system's separator. One that has a
// slash was copied from the matter, and a backslash in it is part of a name.
func itemName(arg string, separator rune) string {
	if strings.Contains(arg, "/") {
		return arg
	}
	return strings.ReplaceAll(arg, string(separator), "/")
}
