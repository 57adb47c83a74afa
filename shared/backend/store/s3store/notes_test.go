package s3store

import (
	"strings"
	"testing"
	"time"

	"custody/shared/backend/store"
	"custody/shared/evidence"
)

func TestNotesSurviveHTTPHeaders(t *testing.T) {
	then := time.Date(2024, 3, 5, 9, 0, 0, 123456789, time.UTC)
	notes := store.Notes{
		Modified: then, Created: then.Add(-time.Hour), Accessed: then.Add(time.Hour),
		Custodian: "Zoë O'Brien + 50%\r\n", SHA256: evidence.SumSHA256(nil), AwaitList: true, OCR: "on",
	}
	metadata := metadataOf(notes)
	for name, value := range metadata {
		if strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Errorf("a header cannot carry %s as %q", name, value)
		}
	}
	if got := notesOf(metadata); got != notes {
		t.Errorf("got %+v, want %+v", got, notes)
	}
	if empty := metadataOf(store.Notes{}); len(empty) > 0 {
		t.Errorf("no notes gave %v", empty)
	}
}

func TestMetadataFromOtherUploaders(t *testing.T) {
	digest := evidence.SumSHA256(nil)
	for _, test := range []struct {
		name     string
		metadata map[string]string
		want     store.Notes
	}{
		{name: "a time that is none", metadata: map[string]string{metaModified: "yesterday"}},
		{
			name: "a time in another zone", metadata: map[string]string{metaModified: "2024-03-05T10:00:00+01:00"},
			want: store.Notes{Modified: time.Date(2024, 3, 5, 9, 0, 0, 0, time.UTC)},
		},
		{name: "a digest cut short", metadata: map[string]string{metaSHA256: string(digest[:40])}},
		{name: "a digest in capitals", metadata: map[string]string{metaSHA256: strings.ToUpper(string(digest))},
			want: store.Notes{SHA256: digest}},
		{name: "a broken escape", metadata: map[string]string{metaCustodian: "50%"}},
		{name: "a name that is not UTF-8", metadata: map[string]string{metaCustodian: "Zo%EB"}, want: store.Notes{Custodian: "Zo\uFFFD"}},
		{name: "unknown switches", metadata: map[string]string{metaOCR: "maybe", metaAwaitList: "1"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := notesOf(test.metadata); got != test.want {
				t.Errorf("got %+v, want %+v", got, test.want)
			}
		})
	}
}
