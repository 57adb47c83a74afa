// Package disk reads forensic images of disks and volumes, and names those that it cannot read.
package disk

import (
	"bytes"
	"fmt"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/splitpart"
	"custody/shared/extract/disk/internal/ewf"
	"custody/shared/extract/disk/internal/partition"
)

// E01 returns the reader of Expert Witness images.
func E01() extract.Format {
	sniff := func(in *extract.Input) (evidence.Type, bool) {
		return evidence.Type{MediaType: "application/x-ewf", Kind: evidence.Container}, bytes.HasPrefix(in.Head, []byte(ewf.Signature))
	}
	read := func(in *extract.Input, out extract.Output) (err error) {
		in.Parallel(func() { err = readE01(in, out) })
		return err
	}
	return extract.Format{Name: "e01", Version: 1, Sniff: sniff, Read: read}
}

func readE01(in *extract.Input, out extract.Output) error {
	image, err := ewf.Open(in)
	if err != nil {
		return err
	}
	defer image.Close()
	// Every byte of the media is verified, however well it was compressed.
	if err := in.Weigh(image.Size()); err != nil {
		return err
	}
	media := io.NewSectionReader(image, 0, image.Size())
	r := &reader{out: out, media: media, progress: in.Progress, reach: image.VerifyTo}
	if err := r.read(survey(media, image.SectorSize())); err != nil {
		return err
	}
	verified, faults := image.Verify()
	// Text would make an image that gave nothing count as partly read.
	if r.files > 0 {
		for _, sentence := range verified {
			fmt.Fprintln(out, sentence)
		}
	}
	return r.outcome(faults)
}

// Raw returns the reader of images that are a plain copy of a disk or a volume.
func Raw() extract.Format {
	return extract.Format{Name: "disk", Version: 1, Sniff: sniffRaw, Read: readRaw}
}

func sniffRaw(in *extract.Input) (evidence.Type, bool) {
	// The smallest floppy disk is five times as large.
	const smallest = 32 << 10
	typ := evidence.Type{MediaType: "application/x-raw-disk-image", Kind: evidence.Container}
	return typ, in.Size > smallest && (partition.Begins(in.Head) || identify(in.Head).name != "")
}

func readRaw(in *extract.Input, out extract.Output) error {
	const usualSector = 512
	media := in.Stream()
	layout := survey(media, usualSector)
	var faults []error
	if set := splitpart.Numbered(in); set != nil && (layout.End > in.Size || layout.End == 0) {
		whole, next, err := set.All()
		if err != nil {
			return err
		}
		media = io.NewSectionReader(whole, 0, whole.Size())
		layout = survey(media, usualSector)
		if layout.End > media.Size() {
			faults = append(faults, next)
		}
	}
	r := &reader{out: out, media: media, progress: in.Progress, reach: func(int64) {}}
	if err := r.read(layout); err != nil {
		return err
	}
	return r.outcome(faults)
}
