// Package export writes the audit manifest at one size of the sealed log, and
// holds the derivation that `verify` repeats. docs/export.md describes the files.
package export

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"custody/shared/audit/seal"
	"custody/shared/evidence"
)

// The files of an export. Those under a folder are numbered from 0.
const (
	FormatFile         = "format.json"
	LogFolder          = "log/"
	ItemsFolder        = "items/"
	EventsFolder       = "events/"
	DeadLettersFile    = "dead-letters.jsonl"
	ReportFile         = "reconciliation.json"
	ReportTextFile     = "reconciliation.txt"
	ObservedLedgerFile = "observed/ledger.jsonl"
	ObservedStoreFile  = "observed/store.jsonl"
	IndexFile          = "index.sha256"
	SignatureFile      = "index.sig"
)

// SingleFiles lists the files that every index names besides the numbered ones.
func SingleFiles() []string {
	return []string{FormatFile, seal.CheckpointFile, DeadLettersFile, ReportFile, ReportTextFile, ObservedLedgerFile, ObservedStoreFile}
}

var numbered = regexp.MustCompile(`^(log/\d{6}\.jsonl|(items|events)/\d{6}\.parquet)$`)

// Numbered reports whether name is that of a part of the log or of a table.
func Numbered(name string) bool { return numbered.MatchString(name) }

// A Header is the content of FormatFile.
type Header struct {
	Format int    `json:"format"`
	Origin string `json:"origin"`
	// Release is the build that wrote the export, and worded its reconciliation.
	Release string `json:"release"`
}

// A Statement is what SignatureFile signs.
type Statement struct {
	Format int
	Origin string
	// Size is the size of the log, and Index the SHA-256 of IndexFile.
	Size  int64
	Index evidence.Digest
}

// The first line has a space, which no origin has, so that neither kind of note
// can pass for the other.
const statementTitle = "custody export "

// Text returns the statement as it is signed.
func (s Statement) Text() string {
	return fmt.Sprintf("%s%d\n%s\n%d\n%s\n", statementTitle, s.Format, s.Origin, s.Size, s.Index)
}

// ParseStatement reads a SignatureFile, and leaves its signature to seal.Key.Check.
func ParseStatement(signed []byte) (s Statement, ok bool) {
	lines := seal.NoteLines(signed)
	if len(lines) != 4 {
		return s, false
	}
	// A number that cannot be read does not come back the same.
	s.Format, _ = strconv.Atoi(strings.TrimPrefix(lines[0], statementTitle))
	s.Size, _ = strconv.ParseInt(lines[2], 10, 64)
	s.Origin, s.Index = lines[1], evidence.Digest(lines[3])
	return s, s.Text() == strings.Join(lines, "\n")+"\n"
}
