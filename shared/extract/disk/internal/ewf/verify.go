package ewf

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"fmt"
	"hash"
	"slices"

	"custody/shared/evidence"
)

// A verifier goes through the media once, a window at a time, and takes its digests.
// Files that are read in the order of the disk get their bytes from the same windows,
// so their chunks are decoded once, for both purposes.
type verifier struct {
	digests []storedDigest
	// windows are the present one and those that are being decoded ahead of it, in order.
	windows []*window
	// next is the number of the first chunk that no window has taken.
	next int64
	// damaged counts the chunks before the present window that failed their checksums.
	damaged, firstDamaged int64
}

type storedDigest struct {
	algorithm string
	sum       hash.Hash
	// values are those that the imager stored, which should all be the same.
	values [][]byte
}

// expect takes a digest that the imager stored. Zeros mean that it took none.
func (v *verifier) expect(algorithm string, value []byte) {
	if bytes.Count(value, []byte{0}) == len(value) {
		return
	}
	at := slices.IndexFunc(v.digests, func(d storedDigest) bool { return d.algorithm == algorithm })
	if at < 0 {
		at = len(v.digests)
		sum := md5.New()
		if len(value) == sha1.Size {
			sum = sha1.New()
		}
		v.digests = append(v.digests, storedDigest{algorithm: algorithm, sum: sum})
	}
	v.digests[at].values = append(v.digests[at].values, value)
}

// Verify verifies the rest of the media. It returns a Fault for each thing that is wrong, and a sentence for each that is right.
func (img *Image) Verify() (verified []string, faults []error) {
	img.VerifyTo(img.size)
	if img.incomplete != nil {
		faults = append(faults, img.incomplete)
	}
	if img.damaged > 0 {
		faults = append(faults, evidence.Corrupt.Faultf("The image has damaged chunks: %d of %d, the first at byte %d of the media.",
			img.damaged, img.chunks, img.firstDamaged*img.chunkSize))
	}
	if len(img.unread) > 0 {
		faults = append(faults, evidence.Corrupt.Faultf("The imager could not read some sectors, the first at byte %d of the media.",
			img.unread[0].start))
	}
	if img.incomplete != nil {
		return nil, faults
	}
	if len(img.digests) == 0 {
		verified = append(verified, "The imager stored no digest of the media.")
	}
	for _, digest := range img.digests {
		found := digest.sum.Sum(nil)
		at := slices.IndexFunc(digest.values, func(value []byte) bool { return !bytes.Equal(value, found) })
		if at < 0 {
			verified = append(verified, fmt.Sprintf("The media has the %s that the imager stored, %x.", digest.algorithm, found))
			continue
		}
		faults = append(faults, evidence.Corrupt.Faultf("The media has the %s %x, and the imager stored %x. Ask the collector for a sound copy.",
			digest.algorithm, found, digest.values[at]))
	}
	return verified, faults
}
