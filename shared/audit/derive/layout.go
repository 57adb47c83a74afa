// Package derive holds what the writer of an export and its verifier share: the
// names of the files, and the way that everything else follows from the log.
// docs/expert/export.md describes the files.
package derive

import (
	"fmt"
	"regexp"
	"slices"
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

// Folders lists the folders of an export.
func Folders() []string { return []string{LogFolder, ItemsFolder, EventsFolder, "observed/"} }

var numbered = regexp.MustCompile(`^(log/\d{6}\.jsonl|(items|events)/\d{6}\.parquet)$`)

// Numbered reports whether name is that of a part of the log or of a table.
func Numbered(name string) bool { return numbered.MatchString(name) }

// IsExportFile reports whether an export may hold a file of this name.
func IsExportFile(name string) bool {
	return Numbered(name) || name == IndexFile || name == SignatureFile || slices.Contains(SingleFiles(), name)
}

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

// A statement's first line has a space in it. A checkpoint's first line is an origin,
// which never has one, so a signed statement cannot pass for a checkpoint or the reverse.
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
	// The errors need no check: a number that cannot be read makes Text differ from the lines.
	s.Format, _ = strconv.Atoi(strings.TrimPrefix(lines[0], statementTitle))
	s.Size, _ = strconv.ParseInt(lines[2], 10, 64)
	s.Origin = lines[1]
	s.Index = evidence.Digest(lines[3])
	return s, s.Text() == strings.Join(lines, "\n")+"\n"
}
