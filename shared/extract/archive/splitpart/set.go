package splitpart

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// A Set opens the other parts of a file, each once. It asks for nothing until a part is wanted.
type Set struct {
	in     *extract.Input
	stem   string
	suffix func(number int) string

	// names maps the lower-case suffix of each file that starts with stem to its name.
	names  map[string]string
	opened map[int]*extract.Input
}

// New returns the set in which a part is called stem, followed by its suffix in any case.
func New(in *extract.Input, stem string, suffix func(number int) string) *Set {
	return &Set{in: in, stem: stem, suffix: suffix, opened: map[int]*extract.Input{}}
}

// Stem returns a name up to and including its last dot.
func Stem(name string) string {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		return name[:dot+1]
	}
	return name + "."
}

// Numbered returns the set of "name.001", whose parts are plain pieces of one file. For any other name it is nil.
func Numbered(in *extract.Input) *Set {
	if !strings.HasSuffix(in.Name, ".001") {
		return nil
	}
	return New(in, Stem(in.Name), func(number int) string { return fmt.Sprintf("%03d", number) })
}

func (s *Set) list() error {
	if s.names != nil {
		return nil
	}
	names, err := s.in.Siblings.List(s.stem)
	if err != nil {
		return err
	}
	s.names = map[string]string{}
	for _, name := range names {
		s.names[strings.ToLower(name[len(s.stem):])] = name
	}
	return nil
}

// Has reports whether a part was uploaded. A file inside another has no other part.
func (s *Set) Has(number int) (bool, error) {
	if err := s.list(); err != nil && !errors.Is(err, extract.ErrNested) {
		return false, err
	}
	return s.names[strings.ToLower(s.suffix(number))] != "", nil
}

// Open returns a part, and joins it to the file being read. So it is called only for a part that
// the set is known to need. An error that is a Fault says why the part cannot be had, and what to do.
func (s *Set) Open(number int) (*extract.Input, error) {
	if part := s.opened[number]; part != nil {
		return part, nil
	}
	if err := s.list(); err != nil {
		return nil, err
	}
	name := s.names[strings.ToLower(s.suffix(number))]
	if name == "" {
		return nil, evidence.Corrupt.Faultf("The part %q of this multi-volume set is absent. "+
			"Upload it to the same folder, and close the collection again.", s.stem+s.suffix(number))
	}
	part, err := s.in.Siblings.Open(name)
	if errors.Is(err, extract.ErrQuarantined) {
		return nil, evidence.Corrupt.Faultf("The part %q of this multi-volume set is quarantined or written off; see custody status.", name)
	}
	if err != nil {
		return nil, err
	}
	part.Join()
	s.opened[number] = part.Input
	return part.Input, nil
}

// Extend joins parts to the first, in order, until they have size bytes. If the
// error is a Fault, the result holds the parts before the one that it is about.
func (s *Set) Extend(size int64) (*Joined, error) {
	whole := new(Joined)
	whole.Append(s.in.Stream())
	for number := 2; whole.Size() < size; number++ {
		part, err := s.Open(number)
		if err != nil {
			return whole, err
		}
		whole.Append(part.Stream())
	}
	return whole, nil
}

// All is Extend for a format that does not say how long it is: it takes the parts that there are.
// Next is the Fault for the first that it lacks, which the caller returns if the whole turns out to be cut short.
func (s *Set) All() (whole *Joined, next, err error) {
	const endless = 1 << 62
	whole, next = s.Extend(endless)
	if evidence.FaultOf(next) == nil {
		return nil, nil, next
	}
	return whole, next, nil
}

// A Joined is several files, read as one.
type Joined struct {
	pieces []*io.SectionReader
	// ends holds the offset at which each piece ends.
	ends []int64
}

// Append adds a piece at the end.
func (j *Joined) Append(piece *io.SectionReader) {
	j.ends = append(j.ends, j.Size()+piece.Size())
	j.pieces = append(j.pieces, piece)
}

// Size returns the length of all the pieces.
func (j *Joined) Size() int64 {
	if len(j.ends) == 0 {
		return 0
	}
	return j.ends[len(j.ends)-1]
}

// ReadAt implements io.ReaderAt.
func (j *Joined) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("negative offset")
	}
	done := 0
	for i := sort.Search(len(j.ends), func(i int) bool { return j.ends[i] > offset }); done < len(p); i++ {
		if i == len(j.pieces) {
			return done, io.EOF
		}
		at := offset + int64(done)
		want := int(min(int64(len(p)-done), j.ends[i]-at))
		n, err := j.pieces[i].ReadAt(p[done:done+want], at-(j.ends[i]-j.pieces[i].Size()))
		done += n
		if n < want {
			return done, err
		}
	}
	return done, nil
}

// As returns the whole as the input of the reader that was given first.
func (j *Joined) As(first *extract.Input) (*extract.Input, error) {
	in, err := extract.NewInput(j, j.Size(), first.Name)
	if err == nil {
		in.Passwords = first.Passwords
	}
	return in, err
}
