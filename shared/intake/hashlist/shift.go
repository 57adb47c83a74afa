package hashlist

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"custody/shared/internal/disksort"
)

// A shift turns a listed path into a collection's: it strips the folders above
// the one that was uploaded, or adds those below which the list was made. Each
// is empty or ends in "/". Doing both is not offered, since it would match one
// custodian's missing file with another's.
type shift struct{ strip, add string }

// maxShifts bounds the candidates that common file names could put forward.
const maxShifts = 50_000

// vote counts, for each shift, the entries that it would give a file. It sorts
// every whole path and every tail of one, so that equals meet.
func (a *Alignment) vote() (map[shift]int64, error) {
	const wholeFile, wholeEntry, entryTail, fileTail = '1', '2', '3', '4'
	tails := disksort.New(a.scratch)
	defer tails.Close()
	for _, side := range []struct {
		paths       *disksort.Sorter
		whole, tail byte
	}{{a.files, wholeFile, fileTail}, {a.entries, wholeEntry, entryTail}} {
		for pair, err := range side.paths.Sorted() {
			if err != nil {
				return nil, err
			}
			path := string(pair.Key)
			kind := side.whole
			for start := 0; start < len(path); kind = side.tail {
				if err := tails.Add(append([]byte(a.key(path[start:])), 0, kind), pair.Key[:start]); err != nil {
					return nil, err
				}
				start += len(path[start:]) - len(afterSlash(path[start:]))
			}
		}
	}

	votes := map[shift]int64{}
	count := func(s shift) {
		if _, known := votes[s]; known || len(votes) < maxShifts || s == (shift{}) {
			votes[s]++
		}
	}
	var tail string
	var isFile, isEntry bool
	for pair, err := range tails.Sorted() {
		if err != nil {
			return nil, err
		}
		if this := pair.Key[:len(pair.Key)-2]; string(this) != tail {
			tail = string(this)
			isFile = false
			isEntry = false
		}
		switch kind := pair.Key[len(pair.Key)-1]; {
		case kind == wholeFile:
			isFile = true
		case kind == wholeEntry:
			isEntry = true
			if isFile {
				count(shift{})
			}
		case kind == entryTail && isFile:
			count(shift{strip: a.key(string(pair.Value))})
		case kind == fileTail && isEntry:
			count(shift{add: string(pair.Value)})
		}
	}
	return votes, nil
}

// afterSlash returns what follows the first "/" of path, or "".
func afterSlash(path string) string {
	_, rest, _ := strings.Cut(path, "/")
	return rest
}

// A ranking is the votes, with the two best shifts that strip nothing. Those
// apply to every path, and leaving a path alone wins a tie.
type ranking struct {
	votes map[shift]int64
	best  []shift
}

func rank(votes map[shift]int64) ranking {
	adds := slices.DeleteFunc(slices.Collect(maps.Keys(votes)), func(s shift) bool { return s.strip != "" })
	slices.SortFunc(adds, func(a, b shift) int { return cmp.Or(cmp.Compare(votes[b], votes[a]), cmp.Compare(a.add, b.add)) })
	return ranking{votes, adds[:min(2, len(adds))]}
}

// apply returns path under the best shift that fits it, or why two are as good.
func (r ranking) apply(path string, key func(string) string) (shifted, problem string) {
	var most int64
	var results []string
	consider := func(s shift, result string) {
		if votes := r.votes[s]; votes > most {
			most = votes
			results = []string{result}
		} else if votes == most && votes > 0 {
			results = append(results, result)
		}
	}
	for _, s := range r.best {
		consider(s, s.add+path)
	}
	for rest := afterSlash(path); rest != ""; rest = afterSlash(rest) {
		consider(shift{strip: key(path[:len(path)-len(rest)])}, rest)
	}
	switch {
	case len(results) == 0 || results[0] == path:
		return path, ""
	case len(results) > 1:
		return "", fmt.Sprintf("It is ambiguous: it could name %q or %q.", results[0], results[1])
	}
	return results[0], ""
}
