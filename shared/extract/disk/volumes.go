package disk

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/disk/internal/partition"
	"custody/shared/extract/disk/internal/volume"
)

// survey returns the partitions of some media. A volume with no table is one partition, with the number 0.
func survey(media *io.SectionReader, sector int64) partition.Table {
	whole := identifyAt(media, 0)
	// Imagers often say 512 for a disk whose sectors have 4,096 bytes.
	tables := []partition.Table{partition.Read(media, sector), partition.Read(media, 4096)}
	// A disk that was once one volume can keep the old boot sector's fields in its MBR.
	for _, table := range tables {
		known := func(p partition.Partition) bool { return p.Start > 0 && identifyAt(media, p.Start).name != "" }
		if !whole.holdsTable && slices.ContainsFunc(table.Partitions, known) {
			return table
		}
	}
	if first := tables[0]; whole.name == "" && (len(first.Partitions) > 0 || first.Damage != nil) {
		return first
	}
	return partition.Table{Partitions: []partition.Partition{{Size: media.Size()}}, End: whole.size}
}

// A reader reports the files of one image.
type reader struct {
	out      extract.Output
	media    *io.SectionReader
	progress func()
	// reach is told where in the media each file starts, before it is read.
	reach func(offset int64)

	files int64
	// refused holds the Fault of each volume that has no reader, and damage the first of each other volume.
	refused, damage []error
}

func (r *reader) read(table partition.Table) error {
	if table.End > r.media.Size() {
		r.damage = append(r.damage, evidence.Corrupt.Faultf("The image has %d bytes, and its volumes need %d.", r.media.Size(), table.End))
	}
	if table.Damage != nil {
		r.damage = append(r.damage, table.Damage)
	}
	// The order of the disk lets an image be verified as its files are read.
	slices.SortStableFunc(table.Partitions, func(a, b partition.Partition) int { return cmp.Compare(a.Start, b.Start) })
	for _, p := range table.Partitions {
		if err := r.readPartition(p); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readPartition(p partition.Partition) error {
	name, folder := "The volume", ""
	if p.Number > 0 {
		name = fmt.Sprintf("Partition %d", p.Number)
		folder = fmt.Sprintf("partition %d/", p.Number)
	}
	found := identifyAt(r.media, p.Start)
	if found.files == nil {
		if found.holdsNoFiles || found.name == "" && p.Reserved {
			return nil
		}
		fault := found.refusal(name)
		r.refused = append(r.refused, fault)
		if p.Number == 0 {
			return nil
		}
		child := extract.Child{Locator: folder, Path: strings.TrimSuffix(folder, "/")}
		return r.out.Child(child, func(io.Writer) error { return fault })
	}

	if found.localTimes {
		r.out.Meta().TimeZoneAssumed = true
	}
	noted := false
	note := func(fault error) {
		if !noted {
			r.damage = append(r.damage, evidence.Corrupt.Faultf("%s (%s) is damaged. %v", name, found.name, fault))
		}
		noted = true
	}
	// Files are taken in the order of the disk, within batches that bound the memory.
	const batchSize = 1 << 15
	var batch []volume.File
	for file := range found.files(io.NewSectionReader(r.media, p.Start, p.Size), note) {
		file.Locator = folder + file.Locator
		file.Path = folder + file.Path
		batch = append(batch, file)
		if len(batch) == batchSize {
			if err := r.report(batch, p.Start); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	return r.report(batch, p.Start)
}

// report gives files of the volume that starts at start.
func (r *reader) report(files []volume.File, start int64) error {
	slices.SortStableFunc(files, func(a, b volume.File) int { return cmp.Compare(a.Start, b.Start) })
	for _, file := range files {
		r.reach(start + file.Start)
		r.files++
		write := func(w io.Writer) error { return file.Write(&reportingWriter{w: w, progress: r.progress}) }
		if err := r.out.Child(file.Child, write); err != nil {
			return err
		}
	}
	return nil
}

// A reportingWriter keeps one very large file from running out the reader's time.
type reportingWriter struct {
	w        io.Writer
	progress func()
	since    int
}

func (r *reportingWriter) Write(p []byte) (int, error) {
	const bytesBetweenReports = 64 << 20
	r.since += len(p)
	if r.since >= bytesBetweenReports {
		r.since = 0
		r.progress()
	}
	return r.w.Write(p)
}

// outcome returns the image's own Fault, given what is wrong with the file that holds the media.
func (r *reader) outcome(container []error) error {
	all := slices.Concat(container, r.damage, r.refused)
	var sentences []string
	for _, fault := range all {
		sentences = append(sentences, fault.Error())
	}
	code := evidence.Corrupt
	switch {
	case len(all) == 0 && r.files == 0:
		return evidence.Empty.Faultf("The image holds no files. Deleted files are not read.")
	case len(all) == 0:
		return nil
	case r.files > 0:
		code = evidence.Partial
	case len(all) == len(r.refused):
		code = evidence.FaultOf(r.refused[0]).Code
	}
	return code.Faultf("%s", strings.Join(sentences, " "))
}
