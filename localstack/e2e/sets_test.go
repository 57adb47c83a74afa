package e2e

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"custody/shared/extract/disk/disktest"
)

// Each segment is small enough for a function, and the media is not.
func TestAnImageWhoseLastSegmentComesAfterTheClose(t *testing.T) {
	t.Parallel()
	scan := make([]byte, 1_200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(scan)
	tree := disktest.Tree(t, map[string][]byte{"a.txt": []byte("alpha"), "b.bin": scan, "z/last.txt": []byte("zulu")})
	segments := disktest.E01(t, disktest.FAT(t, 2<<20, tree), "-c", "fast", "-S", "1MiB")
	if len(segments) != 2 {
		t.Fatalf("the image has %d segments", len(segments))
	}
	// The first segment is one file throughout, since its creation time is in its row.
	dir := disktest.Tree(t, map[string][]byte{"disk.E01": segments["disk.E01"]})

	d := deploy(t, map[string]string{"LongSize": "2MiB"})
	d.process(0, dir)
	if first := d.rows()[0]; first["exception"] != "partial" {
		t.Errorf("without its last segment the image is %v", first)
	}
	must(t, os.WriteFile(filepath.Join(dir, "disk.E02"), segments["disk.E02"], 0o600))
	d.process(0, dir)
	rows := d.rows()
	sameRows(t, rows, embeddedRows(t, dir))
	if parts := tally(rows, "part_of"); rows[0]["status"] != "extracted" || len(rows) != 5 || parts[rows[0]["item_id"]] != 1 {
		t.Errorf("the rows are %v", rows)
	}
	d.verify()
}
