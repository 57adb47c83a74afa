// Package embedded keeps a matter in a folder, and does its work in this process.
package embedded

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"custody/shared/audit/seal"
	"custody/shared/backend/ledger"
	"custody/shared/backend/ledger/sqlite"
	"custody/shared/backend/queue/memqueue"
	"custody/shared/backend/store"
	"custody/shared/backend/store/folder"
	"custody/shared/evidence"
	"custody/shared/internal/filesys"
	"custody/shared/internal/sqlitedb"
	"custody/shared/matter"
	"custody/shared/matter/settings"
)

const (
	markerFile   = "matter.json"
	keyFile      = "signing-key.pem"
	databaseFile = "matter.db"
	openLock     = "open.lock"
	// queueCapacity keeps every worker fed between two looks at the ledger.
	queueCapacity = 2048
)

// ErrNoMatter means that the folder holds no matter yet.
var ErrNoMatter = errors.New("there is no matter")

type marker struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
}

// A Folder is an open matter. Several processes may have it open, and one of
// them at a time is its worker.
type Folder struct {
	*matter.Matter
	dir     string
	db      *sqlitedb.DB
	table   *sqlite.Table
	queue   *memqueue.Queue
	using   *flock.Flock
	working atomic.Bool
	// checked is set once the ledger and the log have been found to agree.
	checked bool
	// readOnly is set for a folder that cannot be written to. Scratch is then this process's own.
	readOnly bool

	// marking guards marker, which is what the marker file holds.
	marking sync.Mutex
	marker  marker

	sealing sync.Mutex
	log     *seal.Log
}

// Create makes a matter in dir, which must be absent or empty but for what an
// interrupted Create left. It does nothing to a matter that is there.
func Create(ctx context.Context, dir string) error {
	if _, err := os.Stat(filepath.Join(dir, markerFile)); err == nil {
		return nil
	}
	if err := filesys.MakePrivate(dir); err != nil {
		return err
	}
	if filesys.Remote(dir) {
		return errors.New("it is on a network drive, where its database could be damaged; put the matter on a disk of this machine")
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	// The marker is among these if another process has just won the race.
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == markerFile }) {
		for _, entry := range entries {
			if name := entry.Name(); name != keyFile && name != "lost+found" && !strings.HasPrefix(name, ".") {
				return errors.New("the folder holds other files; give a new or empty one")
			}
		}
	}

	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return err
	}
	pemKey := store.Bytes(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	if err := folder.Write(ctx, dir, filepath.Join(dir, keyFile), pemKey, func(from, to string) error {
		filesys.Restrict(from)
		return folder.Link(from, to)
	}); err != nil && !errors.Is(err, store.ErrExists) {
		return err
	}
	if private, err = readKey(dir); err != nil {
		return err
	}
	// The marker comes last, so a folder that has one has everything.
	id := evidence.SumSHA256(private.Public().(ed25519.PublicKey))[:16]
	return writeMarker(ctx, dir, marker{Format: evidence.Format, ID: string(id)})
}

func writeMarker(ctx context.Context, dir string, mark marker) error {
	data, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	return folder.Folder(dir).Put(ctx, markerFile, store.Bytes(append(data, '\n')))
}

func readKey(dir string) (ed25519.PrivateKey, error) {
	data, err := os.ReadFile(filepath.Join(dir, keyFile))
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(data); block != nil {
		key, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if private, ok := key.(ed25519.PrivateKey); ok {
			return private, nil
		}
	}
	return nil, fmt.Errorf("%s is not an Ed25519 key", keyFile)
}

// Actor returns who audit events will name: the account and the machine.
func Actor() string {
	name := fmt.Sprint("uid", os.Getuid())
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	machine, _ := os.Hostname()
	return name + "@" + machine
}

// Open opens the matter in dir, or returns ErrNoMatter. It checks the ledger and
// the log against each other, and refuses a ledger that has lost events.
func Open(ctx context.Context, dir string) (*Folder, error) {
	f, err := open(dir, false)
	if err != nil {
		return nil, err
	}
	if err := f.checkHistory(ctx); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.checked = true
	return f, nil
}

// OpenUnchecked is Open without the check, for examining a damaged matter.
// If the database cannot be read at all, it is each use of it that fails.
func OpenUnchecked(dir string) (*Folder, error) { return open(dir, true) }

func open(dir string, damageAllowed bool) (_ *Folder, err error) {
	data, err := os.ReadFile(filepath.Join(dir, markerFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoMatter
	}
	if err != nil {
		return nil, err
	}
	var mark marker
	err = json.Unmarshal(data, &mark)
	if mark.Format > evidence.Format {
		return nil, &evidence.NewerFormat{What: "matter folder", Found: mark.Format, Known: evidence.Format}
	}
	if err != nil || mark.Format < 1 || mark.ID == "" {
		return nil, fmt.Errorf("%s is damaged", markerFile)
	}
	key, err := readKey(dir)
	if err != nil {
		return nil, err
	}
	exports := filepath.Join(dir, "exports")
	// Helpers have a working directory of their own, and are given paths in here.
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}

	f := &Folder{dir: dir, marker: mark, queue: memqueue.New(queueCapacity), using: flock.New(filepath.Join(dir, openLock))}
	defer func() {
		if err != nil {
			_ = f.Close()
		}
	}()
	f.Matter = &matter.Matter{
		ID: mark.ID, Log: guardedBlobs{folder.Folder(filepath.Join(dir, "log")), f.beforeWrite},
		Exports:    guardedBlobs{folder.Folder(filepath.Join(dir, "exports")), f.beforeWrite},
		ExportsURL: exports + string(filepath.Separator),
		Queue:      f.queue, Key: matter.LocalKey(key), Seal: f.seal, Defaults: settings.Embedded(), Scratch: filepath.Join(dir, "tmp"),
	}
	if err := f.openStores(); err != nil && (!damageAllowed || !errors.Is(err, ledger.ErrDamaged)) {
		return nil, err
	}
	return f, nil
}

// seal appends the events that the log lacks. The log is the table's events in
// the order of their commits, so its size says where to go on.
func (f *Folder) seal(ctx context.Context) (err error) {
	f.sealing.Lock()
	defer f.sealing.Unlock()
	if f.log == nil {
		if f.log, err = seal.Open(ctx, f.Matter); err != nil {
			return err
		}
	}
	for {
		size, err := f.log.Size(ctx)
		if err != nil {
			return err
		}
		entries, err := f.table.Feed(ctx, size)
		if err != nil || len(entries) == 0 {
			return err
		}
		err = f.log.AppendAt(ctx, size, entries)
		if !errors.Is(err, seal.ErrMoved) && (err != nil || len(entries) < sqlite.FeedSize) {
			return err
		}
	}
}
