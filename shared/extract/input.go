package extract

import "io"

// HeadSize is how much of a file Input.Head holds.
const HeadSize = 8 << 10

// An Input is one file, held locally.
type Input struct {
	io.ReaderAt
	Size int64
	// Head is the first HeadSize bytes, or the whole of a shorter file.
	Head []byte
	// Name is the file's name, without folders.
	Name string
	// Declared is Child.Declared, and empty for a root.
	Declared string
	// Passwords returns the matter's passwords. The call may cost a request, so
	// a reader makes it only once it has met encryption.
	Passwords func() []string
	// Untimed runs start-up work that owes nothing to this file, such as compiling
	// a parser, outside the job's limits of time and memory.
	Untimed func(work func())

	opened map[any]any
}

// NewInput returns the Input for size bytes of r, with no passwords.
func NewInput(r io.ReaderAt, size int64, name string) (*Input, error) {
	head := make([]byte, min(size, HeadSize))
	if n, err := r.ReadAt(head, 0); n < len(head) {
		return nil, err
	}
	return &Input{
		ReaderAt: r, Size: size, Head: head, Name: name,
		Passwords: func() []string { return nil },
		Untimed:   func(work func()) { work() },
	}, nil
}

// Stream returns a new, unbuffered reader of the whole file.
func (in *Input) Stream() *io.SectionReader { return io.NewSectionReader(in.ReaderAt, 0, in.Size) }

// Once calls open at most once for each Input and type T, so that several Sniff
// functions and then Read can share one parsed directory.
func Once[T any](in *Input, open func(*Input) (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	key := (*T)(nil)
	if got, ok := in.opened[key].(result); ok {
		return got.value, got.err
	}
	value, err := open(in)
	if in.opened == nil {
		in.opened = map[any]any{}
	}
	in.opened[key] = result{value, err}
	return value, err
}
