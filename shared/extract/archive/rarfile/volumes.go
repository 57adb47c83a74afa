package rarfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"custody/shared/extract"
	"custody/shared/extract/archive/splitpart"
)

// Since RAR 3, volumes are called "name.part1.rar" and so on, padded with zeros to one width.
// Before that, "name.rar" was followed by "name.r00" to "name.r99", and then "name.s00".
var (
	newName = regexp.MustCompile(`(?i)^(.*\.part)(\d+)\.(?:rar|exe|sfx)$`)
	oldName = regexp.MustCompile(`(?i)\.[r-z]\d\d$`)
)

// firstVolume returns the name of the first volume, if name is that of a later one, and otherwise "".
func firstVolume(name string) string {
	if match := newName.FindStringSubmatch(name); match != nil && strings.TrimLeft(match[2], "0") != "1" {
		return fmt.Sprintf("%s%0*d.rar", match[1], len(match[2]), 1)
	}
	if oldName.MatchString(name) {
		return splitpart.Stem(name) + "rar"
	}
	return ""
}

func setOf(in *extract.Input) *splitpart.Set {
	if match := newName.FindStringSubmatch(in.Name); match != nil {
		return splitpart.New(in, match[1], func(number int) string { return fmt.Sprintf("%0*d.rar", len(match[2]), number) })
	}
	return splitpart.New(in, splitpart.Stem(in.Name), func(number int) string {
		return fmt.Sprintf("%c%02d", 'r'+rune((number-2)/100), (number-2)%100)
	})
}

// volumes are the files of one archive, opened as the reading comes to them.
type volumes struct {
	in    *extract.Input
	set   *splitpart.Set
	files []*io.SectionReader
	// overview is that of the first, with what is wrong in any other.
	overview
	// lacking says why a volume that there must be was not opened. The library can take that for the end.
	lacking error
	// cutVolume is the quoted name of a later volume that is cut short.
	cutVolume string
	// numbers gives the volume for each name that the library has made up.
	numbers map[string]int
}

// firstName has no digits, so the library makes up exactly one name for each volume.
const firstName = "volume.rar"

func newVolumes(in *extract.Input, first *io.SectionReader) *volumes {
	return &volumes{in: in, files: []*io.SectionReader{first}, overview: readOverview(first), numbers: map[string]int{}}
}

// get returns a volume, counting from 0. It is at most one after the last that was opened.
func (v *volumes) get(index int) (*io.SectionReader, error) {
	if index < len(v.files) {
		return v.files[index], nil
	}
	// Before version 5, the library looks for a sequel to any archive that has no end block.
	if !v.version5 && !v.volume {
		return nil, fs.ErrNotExist
	}
	if v.set == nil {
		v.set = setOf(v.in)
	}
	part, err := v.set.Open(index + 1)
	if err != nil {
		uploaded, _ := v.set.Has(index + 1)
		if uploaded || v.version5 || v.hasEndBlocks {
			v.lacking = err
		}
		return nil, errors.Join(err, fs.ErrNotExist)
	}
	file := part.Stream()
	later := readOverview(file)
	v.oldCipher = v.oldCipher || later.oldCipher
	if later.unread != "" {
		v.unread = later.unread
	}
	if later.cutShort && v.cutVolume == "" {
		v.cutVolume = strconv.Quote(part.Name)
	}
	v.files = append(v.files, file)
	return file, nil
}

// Open implements fs.FS for the library.
func (v *volumes) Open(name string) (fs.File, error) {
	index, known := v.numbers[name]
	if !known {
		index = len(v.numbers)
		v.numbers[name] = index
	}
	file, err := v.get(index)
	if err != nil {
		return nil, err
	}
	return volumeFile{io.NewSectionReader(file, 0, file.Size())}, nil
}

type volumeFile struct{ *io.SectionReader }

func (volumeFile) Stat() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }
func (volumeFile) Close() error               { return nil }
