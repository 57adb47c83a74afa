package manifest

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"custody/shared/evidence"
	"custody/shared/matter"
)

// WriteItems writes one JSON line for each item in the ledger, in the order of
// List and with every column. With text, each also has "text", which is null for
// an item without any. A text that no longer has its digest is an error.
func WriteItems(ctx context.Context, w io.Writer, m *matter.Matter, text bool) error {
	return WriteSome(ctx, w, m, text, nil)
}

// WriteSome is WriteItems for the items that keep accepts, or for all if it is nil.
func WriteSome(ctx context.Context, w io.Writer, m *matter.Matter, text bool, keep func(*evidence.Record) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	out := &lineWriter{out: bufio.NewWriterSize(w, 64<<10), columns: ItemColumns(evidence.Format)}
	defer func() {
		cancel()
		out.discard()
	}()
	codec := newItemCodec()
	for row, err := range listRows(ctx, m) {
		switch {
		case err != nil:
		case keep != nil && !keep(codec.decode(row)):
		case text:
			err = out.enqueue(ctx, m, slices.Clone(row.first(len(ItemColumns(evidence.Format)))), codec.decode(row))
		default:
			err = out.columnsOf(row, "}\n")
		}
		if err != nil {
			return err
		}
	}
	for len(out.queue) > 0 {
		if err := out.dequeue(); err != nil {
			return err
		}
	}
	return out.out.Flush()
}

// openAhead is how many texts are opened before their turn, which hides most of
// S3's latency.
const openAhead = 16

type lineWriter struct {
	out         *bufio.Writer
	columns     []Column
	queue       []*queued
	line, chunk []byte
}

// A queued item's text and err are set once opened is closed.
type queued struct {
	row    Row
	record *evidence.Record
	opened chan struct{}
	text   io.ReadCloser
	err    error
}

func (w *lineWriter) columnsOf(row Row, end string) error {
	w.line = w.line[:0]
	for _, column := range w.columns {
		var value []byte
		value, row = row.next()
		w.line = append(append(append(w.line, ',', '"'), column.Name...), '"', ':')
		w.line = column.Type.appendJSON(w.line, value)
	}
	w.line[0] = '{'
	w.line = append(w.line, end...)
	_, err := w.out.Write(w.line)
	return err
}

func (w *lineWriter) enqueue(ctx context.Context, m *matter.Matter, row Row, record *evidence.Record) error {
	item := &queued{row: row, record: record}
	if record.TextSHA256 != "" {
		item.opened = make(chan struct{})
		go func() {
			defer close(item.opened)
			item.text, item.err = m.Text(ctx, record)
		}()
	}
	w.queue = append(w.queue, item)
	if len(w.queue) > openAhead {
		return w.dequeue()
	}
	return nil
}

func (w *lineWriter) dequeue() error {
	item := w.queue[0]
	w.queue = w.queue[1:]
	if item.opened == nil {
		return w.columnsOf(item.row, `,"text":null}`+"\n")
	}
	<-item.opened
	err := item.err
	if err == nil {
		defer item.text.Close()
		err = w.withText(item)
	}
	if err != nil {
		return fmt.Errorf("writing the text of %q: %w", item.record.Path, err)
	}
	return nil
}

func (w *lineWriter) discard() {
	for _, item := range w.queue {
		if item.opened == nil {
			continue
		}
		<-item.opened
		if item.err == nil {
			item.text.Close()
		}
	}
}

func (w *lineWriter) withText(item *queued) error {
	if err := w.columnsOf(item.row, `,"text":"`); err != nil {
		return err
	}
	if w.chunk == nil {
		w.chunk = make([]byte, 32<<10)
	}
	hash, held := sha256.New(), 0
	for ended := false; !ended; {
		n, err := item.text.Read(w.chunk[held:])
		ended = err == io.EOF
		if err != nil && !ended {
			return err
		}
		hash.Write(w.chunk[held : held+n])
		data := w.chunk[:held+n]
		whole := len(data)
		if !ended {
			whole = wholeRunes(data)
		}
		w.line = appendEscaped(w.line[:0], data[:whole])
		if _, err := w.out.Write(w.line); err != nil {
			return err
		}
		held = copy(w.chunk, data[whole:])
	}
	if evidence.DigestOf(hash) != item.record.TextSHA256 {
		return errors.New("the stored text no longer has its digest; `custody verify --read-data` names all such damage")
	}
	_, err := w.out.WriteString("\"}\n")
	return err
}

// wholeRunes returns the length of data without a character that its end cuts.
func wholeRunes(data []byte) int {
	for i := len(data) - 1; i >= max(0, len(data)-utf8.UTFMax+1); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}

// appendEscaped adds text as the inside of a JSON string. It also escapes what
// a terminal would obey, and what some programs take for the end of a line.
func appendEscaped(dst, text []byte) []byte {
	const digits = "0123456789abcdef"
	start := 0
	for i := 0; i < len(text); {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(text[i:])
			if size > 1 && r > 0x9f && r != '\u2028' && r != '\u2029' {
				i += size
				continue
			}
		} else if r >= ' ' && r != '"' && r != '\\' {
			i++
			continue
		}
		dst = append(dst, text[start:i]...)
		switch r {
		case '"', '\\':
			dst = append(dst, '\\', byte(r))
		case '\n':
			dst = append(dst, '\\', 'n')
		case '\r':
			dst = append(dst, '\\', 'r')
		case '\t':
			dst = append(dst, '\\', 't')
		default:
			dst = append(dst, '\\', 'u', digits[r>>12], digits[r>>8&15], digits[r>>4&15], digits[r&15])
		}
		i += size
		start = i
	}
	return append(dst, text[start:]...)
}
