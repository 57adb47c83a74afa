package readers

import (
	"fmt"
	"maps"
	"math"
	"path"
	"slices"

	"custody/shared/extract"
)

// siblings is the extract.Siblings of one job.
type siblings struct {
	job *extract.Job
	// first is the job's own file, which keeps the failures of them all.
	first *source
	// open holds what must be closed when the job ends.
	open map[*source]bool
	// joined has an entry for each name that has been opened.
	joined map[string]bool
}

func (s *siblings) List(prefix string) ([]string, error) {
	if err := s.first.err(); err != nil {
		return nil, err
	}
	names, err := s.job.Folder.List(prefix)
	switch {
	case err != nil:
		return nil, s.first.fail(fmt.Errorf("listing the files beside it: %w", err))
	case len(names) > extract.MaxSiblings:
		return nil, extract.ErrTooManySiblings
	}
	return names, nil
}

func (s *siblings) Open(name string) (*extract.Sibling, error) {
	if err := s.first.err(); err != nil {
		return nil, err
	}
	fetched, err := s.job.Folder.Fetch(name)
	switch {
	case err != nil:
		return nil, s.first.fail(fmt.Errorf("fetching a file beside it: %w", err))
	case fetched.Absent:
		return nil, extract.ErrAbsent
	case fetched.Quarantined:
		return nil, extract.ErrQuarantined
	}
	if s.open == nil {
		s.open = map[*source]bool{}
		s.joined = map[string]bool{}
	}
	content := &source{first: s.first}
	s.open[content] = true
	job := &extract.Job{Path: fetched.Path, Data: fetched.Data, Name: path.Base(name)}
	in, err := content.open(job, make([]byte, extract.HeadSize))
	if err != nil {
		return nil, s.first.fail(err)
	}
	in.Passwords = s.first.getPasswords
	if _, again := s.joined[name]; !again {
		s.joined[name] = false
		if limit := &s.job.Limits.Expanded; *limit > 0 {
			*limit += min(fetched.Allowance, math.MaxInt64-*limit)
		}
	}
	return &extract.Sibling{
		Input: in,
		Join:  func() { s.joined[name] = true },
		Close: func() {
			content.close()
			delete(s.open, content)
		},
	}, nil
}

// parts returns the names that the reader joined, in order.
func (s *siblings) parts() []string {
	if len(s.joined) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.joined)), func(name string) bool { return !s.joined[name] })
}

func (s *siblings) close() {
	for content := range s.open {
		content.close()
	}
}
