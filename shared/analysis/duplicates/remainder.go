package duplicates

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"strings"

	"custody/shared/analysis"
	"custody/shared/evidence"
)

// token matches a link or else a word. Outlook puts brackets round the links that it spells out.
var token = regexp.MustCompile(`(?i:\b(?:https?|ftp|file|mailto|tel|notes|cid):|\\\\)[^\s<>\[\]"]+|[\pL\pN\pM]+`)

// readRemainder returns a digest of what a mail's text says besides its body, which
// is all that EmailBodySHA256 covers. A text that cannot be compared word by word
// stands for itself, and so matches only its exact copies.
func (a Analysis) readRemainder(ctx context.Context, _ *analysis.Family, d *analysis.Document) (evidence.Digest, error) {
	if !hasMailFields(d.Record) {
		return "", nil
	}
	body, rest, err := analysis.ReadMail(ctx, a.Source, d.Record)
	// A report works on a damaged matter too. Writing the volume names the loss.
	if errors.Is(err, analysis.ErrDamaged) || errors.Is(err, analysis.ErrTooLong) {
		return d.Record.TextSHA256, nil
	}
	return analysis.Sum(remainder(body, rest)...), err
}

// remainder lists the links and words of rest that the body lacks, each where it
// first comes. The bytes of rest would not do: Outlook replaces the sender's plain
// text with its own, which has the same links in another layout.
func remainder(body, rest []byte) (added []string) {
	if len(bytes.TrimSpace(rest)) == 0 {
		return nil
	}
	seen := map[string]bool{}
	for _, t := range tokens(body) {
		seen[t] = true
	}
	for _, t := range tokens(rest) {
		// Outlook writes a cid where a picture was, and pictures are compared as children.
		if !seen[t] && !strings.HasPrefix(t, "cid:") {
			seen[t], added = true, append(added, t)
		}
	}
	return added
}

// tokens gives words in lower case. A link keeps its case, on which a short one depends.
func tokens(text []byte) []string {
	all := token.FindAllString(string(text), -1)
	for i, t := range all {
		if strings.ContainsAny(t, `:\`) {
			all[i] = strings.TrimRight(t, `/.,;:!?)'`)
		} else {
			all[i] = strings.ToLower(t)
		}
	}
	return all
}
