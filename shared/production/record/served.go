package record

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"

	"custody/shared/evidence"
)

// SumServed digests as much of a production's list of files as its proof shows. An export
// has the digests of the lists and not the lists, so this is what an expert can work out
// again from the proof. docs/expert/proof-format.md gives the bytes.
func SumServed(files iter.Seq2[*File, error]) (evidence.Digest, error) {
	sum := sha256.New()
	for f, err := range files {
		if err != nil {
			return "", err
		}
		outcome := f.Outcome
		if outcome.Whole() {
			outcome = Produced
		} else if outcome.StandsIn() {
			outcome = ""
		}
		for _, field := range []string{f.Path, string(f.SHA256), string(f.Role), f.BegBates, f.EndBates, string(f.Item), string(outcome)} {
			sum.Write(binary.BigEndian.AppendUint64(nil, uint64(len(field))))
			sum.Write([]byte(field))
		}
	}
	return evidence.DigestOf(sum), nil
}
