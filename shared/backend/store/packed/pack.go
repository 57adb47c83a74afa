package packed

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"custody/shared/backend/store"
	"custody/shared/internal/fsync"
	"custody/shared/internal/sqlitedb"
)

// packSize is when a pack gives way to the next, and so about the most that one
// lost file can take with it.
const packSize = 64 << 20

// keptBuffer is the largest buffer that one transaction leaves for the next.
const keptBuffer = 2 << 20

// A pack is the file to which this process appends objects. It is used only
// inside the database's transactions, which come one at a time.
type pack struct {
	dir   string
	names *names
	name  string
	// blocks is set if the pack is compressed. Block then holds the objects of the next.
	blocks *blocks
	block  []byte
	// stored bytes are durable. Those of pending follow them if tx commits.
	stored  int64
	pending []byte
	tx      *sqlitedb.Tx
	err     error
}

// next returns where add will put the next object of tx.
func (p *pack) next(tx *sqlitedb.Tx) (file string, at int64) {
	if p.tx != tx {
		if p.name == "" || p.stored >= packSize {
			p.begin()
		}
		p.tx = tx
		p.block, p.pending, p.err = p.block[:0], p.pending[:0], nil
		tx.BeforeCommit(p.flush)
	}
	end := p.stored + int64(len(p.pending))
	if p.blocks == nil {
		return p.name, end
	}
	return p.name, end<<blockBits + int64(len(p.block))
}

func (p *pack) begin() {
	suffix := ".pack"
	if p.blocks != nil {
		suffix = compressedSuffix
	}
	p.name, p.stored = p.names.next()+suffix, 0
}

func (p *pack) add(data []byte) {
	if p.blocks == nil {
		p.pending = append(p.pending, data...)
		return
	}
	p.block = append(p.block, data...)
	if len(p.block) >= blockSize {
		p.endBlock()
	}
}

func (p *pack) endBlock() {
	if len(p.block) > 0 && p.err == nil {
		p.pending, p.err = p.blocks.appendBlock(p.pending, p.block)
	}
	p.block = p.block[:0]
}

func (p *pack) flush() error {
	p.endBlock()
	if len(p.pending) == 0 || p.err != nil {
		return p.err
	}
	err := p.write()
	p.stored += int64(len(p.pending))
	if cap(p.pending) > keptBuffer {
		p.pending = nil
	}
	if err != nil {
		// After a failed sync, the next may report success for bytes that are lost.
		p.name = ""
	}
	return err
}

func (p *pack) write() error {
	path, flags := filepath.Join(p.dir, filepath.FromSlash(p.name)), os.O_WRONLY
	if p.stored == 0 {
		if err := fsync.MakeDir(filepath.Dir(path)); err != nil {
			return err
		}
		flags |= os.O_CREATE | os.O_EXCL
	}
	// Between writes a pack is read-only: a guard against accidents, which some
	// file systems do not offer.
	_ = os.Chmod(path, 0o644)
	file, err := os.OpenFile(path, flags, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	_ = file.Chmod(0o444)
	// Writing past the end of a pack that was cut short would hide the loss.
	if size, err := file.Seek(0, io.SeekEnd); err != nil || size != p.stored {
		return errors.Join(err, fmt.Errorf("%s has been changed by another program", path))
	}
	if _, err := file.Write(p.pending); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil || p.stored > 0 {
		return err
	}
	return fsync.SyncDir(filepath.Dir(path))
}

// A part is one object of an open pack.
type part struct {
	file    *os.File
	at, end int64
}

func (p *part) Read(data []byte) (int, error) {
	if p.at == p.end {
		return 0, io.EOF
	}
	n, err := p.file.ReadAt(data[:min(int64(len(data)), p.end-p.at)], p.at)
	p.at += int64(n)
	if errors.Is(err, io.EOF) {
		err = cutShort(p.file.Name())
	}
	return n, err
}

func (p *part) Close() error { return p.file.Close() }

func cutShort(path string) error {
	return fmt.Errorf("%s: %w: %w", path, store.ErrCutShort, io.ErrUnexpectedEOF)
}
