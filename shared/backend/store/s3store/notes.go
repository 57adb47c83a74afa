package s3store

import (
	"encoding/hex"
	"net/url"
	"strings"
	"time"

	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// The names of the object metadata that holds store.Notes.
const (
	metaModified  = "custody-modified"
	metaCreated   = "custody-created"
	metaAccessed  = "custody-accessed"
	metaCustodian = "custody-custodian"
	metaSHA256    = "custody-sha256"
	metaAwaitList = "custody-await-list"
	metaOCR       = "custody-ocr"
)

// metadataOf escapes the custodian, since metadata travels in HTTP headers.
func metadataOf(notes store.Notes) map[string]string {
	metadata := map[string]string{}
	set := func(name, value string, known bool) {
		if known {
			metadata[name] = value
		}
	}
	set(metaModified, notes.Modified.UTC().Format(time.RFC3339Nano), !notes.Modified.IsZero())
	set(metaCreated, notes.Created.UTC().Format(time.RFC3339Nano), !notes.Created.IsZero())
	set(metaAccessed, notes.Accessed.UTC().Format(time.RFC3339Nano), !notes.Accessed.IsZero())
	set(metaCustodian, url.QueryEscape(notes.Custodian), notes.Custodian != "")
	set(metaSHA256, string(notes.SHA256), notes.SHA256 != "")
	set(metaAwaitList, "true", notes.AwaitList)
	set(metaOCR, notes.OCR, notes.OCR != "")
	return metadata
}

// notesOf takes a value that it cannot read as absent: any uploader can set
// metadata, and a file must get its row whatever was said of it.
func notesOf(metadata map[string]string) store.Notes {
	notes := store.Notes{AwaitList: metadata[metaAwaitList] == "true"}
	notes.Modified = timeOf(metadata[metaModified])
	notes.Created = timeOf(metadata[metaCreated])
	notes.Accessed = timeOf(metadata[metaAccessed])
	if custodian, err := url.QueryUnescape(metadata[metaCustodian]); err == nil {
		notes.Custodian = strings.ToValidUTF8(custodian, "\uFFFD")
	}
	if sum, err := hex.DecodeString(metadata[metaSHA256]); err == nil && len(sum) == 32 {
		notes.SHA256 = evidence.Digest(hex.EncodeToString(sum))
	}
	if ocr := metadata[metaOCR]; ocr == "on" || ocr == "off" {
		notes.OCR = ocr
	}
	return notes
}

// timeOf returns the zero time for metadata that is absent or is no time.
func timeOf(value string) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, value)
	return t.UTC()
}
