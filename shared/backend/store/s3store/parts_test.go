package s3store

import (
	"bytes"
	"testing"
	"time"

	"custody/shared/backend/store"
)

func TestAnObjectAndItsLabelFitS3sParts(t *testing.T) {
	for _, test := range []struct {
		name      string
		size      int64
		wantCount int32
	}{
		{name: "the smallest that is sent in parts", size: 2*partSize + 1, wantCount: 3},
		{name: "a whole number of parts", size: 5 * partSize, wantCount: 5},
		{name: "the largest with parts of the usual size", size: mostParts*partSize - 1, wantCount: mostParts},
		{name: "one that needs longer parts", size: mostParts*partSize + 1, wantCount: mostParts},
		{name: "5 TiB", size: 5 << 40, wantCount: mostParts},
	} {
		t.Run(test.name, func(t *testing.T) {
			count, length := partsFor(test.size)
			last := test.size - int64(count-1)*length
			if count != test.wantCount || last <= 0 || last > length || length < 5<<20 || length > 5<<30 {
				t.Errorf("got %d parts of %d bytes, the last of %d; want %d parts", count, length, last, test.wantCount)
			}
		})
	}
}

func TestWhichUploadsShareALabel(t *testing.T) {
	then := time.Date(2024, 3, 5, 9, 0, 0, 0, time.UTC)
	first := labelOf(100, metadataOf(store.Notes{Custodian: "ada", Accessed: then}))
	for _, test := range []struct {
		name     string
		size     int64
		notes    store.Notes
		wantSame bool
	}{
		{name: "the file has been read since", size: 100, notes: store.Notes{Custodian: "ada", Accessed: then.Add(time.Hour)}, wantSame: true},
		{name: "another custodian", size: 100, notes: store.Notes{Custodian: "bo", Accessed: then}},
		{name: "another size", size: 101, notes: store.Notes{Custodian: "ada", Accessed: then}},
	} {
		t.Run(test.name, func(t *testing.T) {
			if same := bytes.Equal(labelOf(test.size, metadataOf(test.notes)), first); same != test.wantSame {
				t.Errorf("the labels are the same: %v, want %v", same, test.wantSame)
			}
		})
	}
}
