package upload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/intake/hashlist"
)

// A mark is stored as a list of our own that has a header and no entries, under the
// name custody-upload-SOURCE-NUMBER-begun.jsonl or -finished.jsonl. SOURCE is a digest
// of the source's path. An upload that has nothing new to store leaves no mark.
type markFile struct {
	hashlist.OwnHeader
	Mark *evidence.UploadMark `json:"mark"`
}

const (
	markPrefix     = "custody-upload-"
	sourceDigits   = 16
	begunSuffix    = "-begun.jsonl"
	finishedSuffix = "-finished.jsonl"
)

// ReadMark returns the mark in a list of our own, or nil if it is a list of files.
func ReadMark(name string, r io.Reader) *evidence.UploadMark {
	if !strings.HasSuffix(name, begunSuffix) && !strings.HasSuffix(name, finishedSuffix) {
		return nil
	}
	const longest = 64 << 10
	var file markFile
	if json.NewDecoder(io.LimitReader(r, longest)).Decode(&file) != nil {
		return nil
	}
	return file.Mark
}

// marks is what the collection holds of one source's marks.
type marks struct {
	source, prefix string
	// begun and finished are the highest numbers stored.
	begun, finished int64
	// others is set if the collection has another source's marks.
	others bool
	// turn is held while this upload's first mark is stored, after which marked is set.
	turn   chan struct{}
	marked bool
}

func (m *marks) reset(dir string) error {
	source, err := filepath.Abs(dir)
	source = evidence.EscapeName(source)
	prefix := markPrefix + string(evidence.SumSHA256([]byte(source))[:sourceDigits]) + "-"
	*m = marks{source: source, prefix: prefix, turn: make(chan struct{}, 1)}
	return err
}

// note takes the name of a list that the collection has.
func (m *marks) note(name string) {
	var number int64
	var suffix string
	rest, ours := strings.CutPrefix(name, m.prefix)
	m.others = m.others || !ours && strings.HasPrefix(name, markPrefix) && strings.HasSuffix(name, begunSuffix)
	if _, err := fmt.Sscanf(rest, "%d%s", &number, &suffix); !ours || err != nil {
		return
	}
	switch suffix {
	case begunSuffix:
		m.begun = max(m.begun, number)
	case finishedSuffix:
		m.finished = max(m.finished, number)
	}
}

// checkInterrupted refuses to finish an interrupted upload that was for someone else. One
// disk after another is mounted at the same path, and the second's mark would end the first's.
func (u *Upload) checkInterrupted(ctx context.Context) error {
	m := &u.marks
	// In a collection that has been corrected, the mark may have the name that was wrong.
	if m.begun <= m.finished || u.Custodian == "" || u.CustodianOnRecord != nil {
		return nil
	}
	key := store.HashListKey(u.Collection, fmt.Sprint(m.prefix, m.begun, begunSuffix))
	object, err := u.to.Stat(ctx, key, "")
	if err != nil {
		return err
	}
	content, err := u.to.Open(ctx, object)
	if err != nil {
		return err
	}
	defer content.Close()
	mark := ReadMark(key, content)
	if mark == nil || mark.Custodian == "" || mark.Custodian == evidence.CleanText(u.Custodian) {
		return nil
	}
	return fmt.Errorf("an upload of %s to collection %q for %q was interrupted, so nothing was uploaded for %q; "+
		"finish that one first, or give --collection a new name", m.source, u.Collection, mark.Custodian, u.Custodian)
}

// markBegun returns once this upload's first mark is stored.
func (u *Upload) markBegun(ctx context.Context) error {
	m := &u.marks
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if m.marked {
		return nil
	}
	m.begun = max(m.begun, m.finished) + 1
	err := u.putMark(ctx, begunSuffix)
	m.marked = err == nil
	return err
}

// markFinished ends this upload, and any earlier one of the same source.
func (u *Upload) markFinished(ctx context.Context) error {
	if u.marks.finished >= u.marks.begun {
		return nil
	}
	return u.putMark(ctx, finishedSuffix)
}

func (u *Upload) putMark(ctx context.Context, suffix string) error {
	m := &u.marks
	mark := &evidence.UploadMark{
		Source: m.source, Number: m.begun, Finished: suffix == finishedSuffix, Custodian: evidence.CleanText(u.Custodian),
		ReplaceReason: evidence.CleanText(u.ReplaceReason),
	}
	if u.HashList != "" {
		list, err := filepath.Abs(u.HashList)
		if err != nil {
			return err
		}
		mark.HashList = evidence.EscapeName(list)
	}
	return u.storeMark(ctx, store.HashListKey(u.Collection, fmt.Sprint(m.prefix, m.begun, suffix)), mark)
}

func (u *Upload) storeMark(ctx context.Context, key string, mark *evidence.UploadMark) error {
	data, err := json.Marshal(markFile{hashlist.NewOwnHeader(), mark})
	if err != nil {
		return err
	}
	data = append(data, '\n')
	_, err = u.put(ctx, key, store.Bytes(data), store.Notes{SHA256: evidence.SumSHA256(data)})
	return err
}

// Unfinished reports whether any upload to a collection has begun and not finished.
func Unfinished(ctx context.Context, in store.Evidence, collection string) (bool, error) {
	// The listing brings each source's marks together.
	var source marks
	for listing, err := range in.List(ctx, store.HashListKey(collection, markPrefix), "") {
		if err != nil {
			return false, err
		}
		_, name, _ := store.SplitKey(listing.Key)
		prefix := name[:min(len(name), len(markPrefix)+sourceDigits+len("-"))]
		if prefix != source.prefix {
			if source.begun > source.finished {
				return true, nil
			}
			source = marks{prefix: prefix}
		}
		source.note(name)
	}
	return source.begun > source.finished, nil
}

// correctedName is that of a mark which ends no upload. It says that an operator has
// corrected the collection, so that what the stored objects say of it may be out of date.
const correctedName = markPrefix + "corrected" + finishedSuffix

// Corrected reports whether MarkCorrected has been called for a collection.
func Corrected(ctx context.Context, in store.Evidence, collection string) (bool, error) {
	_, err := in.Stat(ctx, store.HashListKey(collection, correctedName), "")
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// MarkCorrected tells later uploads to ask the ledger about a collection. It returns the mark's key.
func MarkCorrected(ctx context.Context, to store.Evidence, collection string) (key string, err error) {
	u := &Upload{to: to}
	key = store.HashListKey(collection, correctedName)
	return key, u.storeMark(ctx, key, &evidence.UploadMark{Finished: true})
}
