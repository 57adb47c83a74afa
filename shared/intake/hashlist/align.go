package hashlist

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"custody/shared/internal/disksort"
)

// A Match is an entry with the file that it names.
type Match struct {
	Entry
	// File is the path in the collection. If Absent, it is where the file would
	// be. It is empty when the entry has a Problem.
	File   string `json:"file,omitempty"`
	Absent bool   `json:"absent,omitempty"`
	// Stream is set for an NTFS stream in which Windows keeps notes about a listed file.
	Stream bool `json:"stream,omitempty"`
}

// An Alignment is a list's entries matched with a collection's files, on disk.
type Alignment struct {
	// Entries counts the readable entries, and Absent those that name no file.
	Entries, Absent int64
	// Streams counts the entries for Windows' notes about a file that were not
	// collected. They are in neither of the other counts, nor among the Matches.
	Streams int64

	scratch string
	// bare is set when the list has names without their folders.
	bare bool
	// key is fold, or blur if the list has lost its non-ASCII letters.
	key                     func(string) string
	entries, files, matches *disksort.Sorter
}

// Align works out which of files each entry names. A path that is a file's very
// own always names that file. Other paths may differ by the leading folders that
// fit the most entries, by slashes, letter case and Unicode form, as long as that
// leaves one answer.
func Align(scratch string, entries iter.Seq2[Entry, error], files iter.Seq2[string, error]) (*Alignment, error) {
	a := &Alignment{
		scratch: scratch, key: fold,
		entries: disksort.New(scratch), files: disksort.New(scratch), matches: disksort.New(scratch),
	}
	defer a.entries.Close()
	defer a.files.Close()
	err := a.gather(entries, files)
	var votes map[shift]int64
	if a.bare {
		a.key = foldName
	} else if err == nil {
		votes, err = a.vote()
	}
	if err == nil {
		err = a.join(votes)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// Matches yields every entry, those with a Problem too, in the order of the list.
func (a *Alignment) Matches() iter.Seq2[Match, error] {
	return func(yield func(Match, error) bool) {
		for pair, err := range a.matches.Sorted() {
			var match Match
			if err == nil {
				err = json.Unmarshal(pair.Value, &match)
			}
			if !yield(match, err) || err != nil {
				return
			}
		}
	}
}

// Close removes the temporary files.
func (a *Alignment) Close() error { return a.matches.Close() }

func add(to *disksort.Sorter, key []byte, match Match) error {
	value, err := json.Marshal(match)
	if err != nil {
		return err
	}
	return to.Add(key, value)
}

func (a *Alignment) addMatch(match Match) error {
	if match.Absent && match.Stream {
		a.Entries--
		a.Streams++
		return nil
	}
	if match.Absent {
		a.Absent++
	}
	return add(a.matches, binary.BigEndian.AppendUint64(nil, uint64(match.Line)), match)
}

func (a *Alignment) gather(entries iter.Seq2[Entry, error], files iter.Seq2[string, error]) error {
	for entry, err := range entries {
		switch {
		case err != nil:
		case entry.Problem != "":
			err = a.addMatch(Match{Entry: entry})
		default:
			a.Entries++
			a.bare = a.bare || entry.Bare
			if strings.Contains(entry.Path, "?") {
				a.key = blur
			}
			err = add(a.entries, []byte(entry.Path), Match{Entry: entry})
		}
		if err != nil {
			return err
		}
	}
	for file, err := range files {
		if err == nil {
			err = a.files.Add([]byte(file), nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// join sorts files and shifted entries by key, and decides each group of equals.
func (a *Alignment) join(votes map[shift]int64) error {
	both := disksort.New(a.scratch)
	defer both.Close()
	nextFile, stop := iter.Pull2(a.files.Sorted())
	defer stop()
	file, fileErr, more := nextFile()
	passFilesBefore := func(path string, all bool) error {
		for ; more && fileErr == nil && (all || string(file.Key) < path); file, fileErr, more = nextFile() {
			if err := add(both, []byte(a.key(string(file.Key))), Match{File: string(file.Key)}); err != nil {
				return err
			}
		}
		return fileErr
	}
	shifts := rank(votes)
	var streams streamFinder
	for pair, err := range a.entries.Sorted() {
		var match Match
		if err == nil {
			err = errors.Join(json.Unmarshal(pair.Value, &match), passFilesBefore(string(pair.Key), false))
		}
		if err != nil {
			return err
		}
		match.File = match.Path
		match.Stream = streams.isNote(match.Path)
		if !more || string(file.Key) != match.Path {
			match.File, match.Problem = shifts.apply(match.Path, a.key)
		}
		if match.Problem != "" {
			err = a.addMatch(match)
		} else {
			err = add(both, []byte(a.key(match.File)), match)
		}
		if err != nil {
			return err
		}
	}
	if err := passFilesBefore("", true); err != nil {
		return err
	}

	var key string
	var group []Match
	for pair, err := range both.Sorted() {
		if err == nil && string(pair.Key) != key {
			err = a.decide(group)
			key = string(pair.Key)
			group = group[:0]
		}
		var match Match
		if err := errors.Join(err, json.Unmarshal(pair.Value, &match)); err != nil {
			return err
		}
		group = append(group, match)
	}
	return a.decide(group)
}

// decide matches entries (which have a Line) with files whose paths look alike.
// It tries the strictest comparison first, and a file that one comparison has
// matched is not offered to the next.
func (a *Alignment) decide(group []Match) error {
	var files []string
	var open []Match
	for _, member := range group {
		if member.Line == 0 {
			files = append(files, member.File)
		} else {
			open = append(open, member)
		}
	}
	tiers := []func(string) string{strings.Clone, compose, fold, blur}
	if a.bare {
		tiers = []func(string) string{foldName}
	}
	for tier, normalise := range tiers {
		if len(open) == 0 || len(files) == 0 {
			break
		}
		alike := map[string][]string{}
		spellings := map[string]map[string]bool{}
		for _, file := range files {
			alike[normalise(file)] = append(alike[normalise(file)], file)
		}
		for _, match := range open {
			if spellings[normalise(match.File)] == nil {
				spellings[normalise(match.File)] = map[string]bool{}
			}
			spellings[normalise(match.File)][match.File] = true
		}
		var rest []Match
		taken := map[string]bool{}
		for _, match := range open {
			candidates := alike[normalise(match.File)]
			switch {
			case len(candidates) == 0 || tier == 3 && !strings.Contains(match.File, "?"):
				rest = append(rest, match)
				continue
			case len(candidates) > 1:
				match.File = ""
				match.Problem = fmt.Sprintf("It is ambiguous: it could name %q or %q.", candidates[0], candidates[1])
			case len(spellings[normalise(match.File)]) > 1:
				match.File = ""
				match.Problem = fmt.Sprintf("It is ambiguous: it and another line could both name %q.", candidates[0])
			default:
				match.File = candidates[0]
				taken[match.File] = true
			}
			if err := a.addMatch(match); err != nil {
				return err
			}
		}
		open = rest
		files = slices.DeleteFunc(files, func(file string) bool { return taken[file] })
	}
	for _, match := range open {
		match.Absent = true
		if err := a.addMatch(match); err != nil {
			return err
		}
	}
	return nil
}
