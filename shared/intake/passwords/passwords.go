// Package passwords reads the file of passwords that an operator gives.
package passwords

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"

	"custody/shared/internal/charset"
)

// maxFile keeps a word list out: every password is tried on every
// encrypted file, and each try is made slow on purpose.
const maxFile = 1 << 20

// ReadFile reads one password a line, as any editor saves them.
func ReadFile(path string) ([]string, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("the password file cannot be read: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return nil, fmt.Errorf("the password file cannot be read: %w", err)
	}
	if len(data) > maxFile {
		return nil, fmt.Errorf("the password file %q is larger than %s", path, humanize.Bytes(maxFile))
	}
	data, err = io.ReadAll(charset.NewReader(bytes.NewReader(data)))
	if err != nil {
		return nil, fmt.Errorf("the password file %q is not text", path)
	}

	var passwords []string
	for _, line := range strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		// A space at either end may be meant, or may have come along with a paste.
		if trimmed := strings.TrimSpace(line); trimmed != "" && trimmed != line {
			passwords = append(passwords, trimmed)
		}
		passwords = append(passwords, line)
	}
	if len(passwords) == 0 {
		return nil, fmt.Errorf("the password file %q holds no password", path)
	}
	return passwords, nil
}
