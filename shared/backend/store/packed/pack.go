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

// A pack is the file to which this process appends objects. It is used only
// inside the database's transactions, which come one at a time.
type pack struct {
	dir   string
	names *names
	name  string
	// stored bytes are durable. Those of pending follow them, up to end, if tx commits.
	stored, end int64
	pending     [][]byte
	tx          *sqlitedb.Tx
}

// next returns where add will put the next object of tx.
func (p *pack) next(tx *sqlitedb.Tx) (file string, at int64) {
	if p.tx != tx {
		if p.name == "" || p.stored >= packSize {
			p.name, p.stored = p.names.next()+".pack", 0
		}
		p.tx, p.end, p.pending = tx, p.stored, nil
		tx.BeforeCommit(p.flush)
	}
	return p.name, p.end
}

// add takes data, which must stay unchanged until the transaction has ended.
func (p *pack) add(data []byte) {
	p.pending, p.end = append(p.pending, data), p.end+int64(len(data))
}

func (p *pack) flush() error {
	if len(p.pending) == 0 {
		return nil
	}
	err := p.write()
	p.stored, p.pending = p.end, nil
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
	for _, data := range p.pending {
		if _, err := file.Write(data); err != nil {
			return err
		}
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
		err = fmt.Errorf("%s: %w: %w", p.file.Name(), store.ErrCutShort, io.ErrUnexpectedEOF)
	}
	return n, err
}

func (p *part) Close() error { return p.file.Close() }
