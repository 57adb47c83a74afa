package slack

import (
	"bytes"
	"io"
	"regexp"
)

// The links in an export carry a token with which anyone can download the workspace's files.
var (
	tokenParameter = regexp.MustCompile(`(\?|&|\\u0026)(t|token)=xox[a-z][-.][\w.%-]*`)
	bareToken      = regexp.MustCompile(`(xoxe\.)?xox[a-z]-\d[\w-]*`)
)

// withoutTokens returns JSON, or a part of it that cuts no token, with the access tokens taken out.
func withoutTokens(data []byte) []byte {
	if !bytes.Contains(data, []byte("xox")) {
		return data
	}
	return bareToken.ReplaceAll(tokenParameter.ReplaceAll(data, nil), []byte("[token removed]"))
}

// A tokenFilter passes on a stream without its access tokens.
type tokenFilter struct {
	to      io.Writer
	pending []byte
	found   bool
}

func (f *tokenFilter) Write(p []byte) (int, error) {
	// No token holds a quotation mark, or is anywhere near this long.
	const longest = 1 << 20
	f.pending = append(f.pending, p...)
	if len(f.pending) > longest {
		return len(p), f.flush()
	}
	return len(p), f.pass(bytes.LastIndexByte(f.pending, '"') + 1)
}

func (f *tokenFilter) flush() error { return f.pass(len(f.pending)) }

func (f *tokenFilter) pass(n int) error {
	clean := withoutTokens(f.pending[:n])
	f.found = f.found || !bytes.Equal(clean, f.pending[:n])
	_, err := f.to.Write(clean)
	f.pending = f.pending[:copy(f.pending, f.pending[n:])]
	return err
}

// hasToken reports whether there is a token in as much of content as can be read.
func hasToken(content func(io.Writer) error) bool {
	filter := tokenFilter{to: io.Discard}
	_ = content(&filter)
	_ = filter.flush()
	return filter.found
}
