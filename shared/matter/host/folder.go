package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract/subprocess"
	"custody/shared/intake/upload"
	"custody/shared/matter"
	"custody/shared/matter/embedded"
	"custody/shared/ocr/tesseract"
	"custody/shared/pipeline"
	"custody/shared/pipeline/stages"
)

// A folderHost is an embedded matter, whose work this process does.
type folderHost struct {
	dir    string
	folder *embedded.Folder
	// worker is set while Work runs.
	worker *pipeline.Worker
}

func (h *folderHost) Title() string {
	if path, err := filepath.Abs(h.dir); err == nil {
		return filepath.Base(path)
	}
	return h.dir
}

// AutoOCR sends every scan to the OCR lane. That looks for Tesseract, so without
// it each row can say what to install.
func (*folderHost) AutoOCR() evidence.OCRChoice { return evidence.OCROn }

func (h *folderHost) CheckSource(dir string) error {
	if Within(h.dir, dir) {
		return fmt.Errorf("the matter %q is inside the folder %q, which is never written to; put the matter elsewhere", h.dir, dir)
	}
	if Within(dir, h.dir) {
		return fmt.Errorf("the folder %q is inside the matter %q; put the matter elsewhere", dir, h.dir)
	}
	return nil
}

func (h *folderHost) CheckOutput(path string) error {
	if Within(path, h.dir) {
		return fmt.Errorf("%q is inside the matter %q, whose files are Custody's own; name a place outside it", path, h.dir)
	}
	return nil
}

func (h *folderHost) Open(ctx context.Context, mode Mode) (*matter.Matter, error) {
	var err error
	if mode == MayCreate {
		err = embedded.Create(ctx, h.dir)
	}
	switch {
	case err != nil:
	case mode == Unchecked:
		h.folder, err = embedded.OpenUnchecked(h.dir)
	default:
		h.folder, err = embedded.Open(ctx, h.dir)
	}
	if errors.Is(err, embedded.ErrNoMatter) {
		return nil, fmt.Errorf("there is no matter in %q; custody run or custody upload makes one", h.dir)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("the matter %q cannot be opened: %w", h.dir, failure.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("the matter %q cannot be opened: %w", h.dir, err)
	}
	return h.folder.Matter, nil
}

func (h *folderHost) Close() error { return h.folder.Close() }

func (*folderHost) Actor(context.Context) (string, error) { return embedded.Actor(), nil }

func (*folderHost) CheckOCR(ctx context.Context, languages []string) error {
	_, err := tesseract.Find(ctx, languages)
	return err
}

// Announce also slows the upload to the pace of the workers, and lets it extract small files itself.
func (h *folderHost) Announce(u *upload.Upload) {
	// The more files wait for a sync together, the fewer syncs there are.
	u.SmallFiles = 256
	u.Stored = func(ctx context.Context, file upload.Stored) error {
		if err := h.worker.Take(ctx, file, h.folder.Working()); err != nil {
			return err
		}
		if _, _, isList := store.SplitKey(file.Listing.Key); isList && u.Files.Load() == 0 {
			// Files that came before their entries would be hashed twice.
			h.folder.WaitForIdle(ctx)
		}
		h.folder.WaitForRoom(ctx)
		return nil
	}
}

func (h *folderHost) Work(ctx context.Context, job Job) (bool, error) {
	if err := h.folder.CheckWritable(); err != nil {
		return false, err
	}
	workers := job.Workers
	if workers == 0 {
		workers = defaultWorkers(h.folder.Defaults.ParserMemory)
	}
	work := pipeline.Stages{}
	slots := map[evidence.Lane]int{}
	for _, lane := range stages.All() {
		count := lane.Parsers(workers)
		parsers := subprocess.NewPool(subprocess.Config{Size: count})
		defer parsers.Close()
		work[lane.Name] = lane.Stage(parsers)
		slots[lane.Name] = lane.Slots(count)
	}
	job.Config.InHand = true
	list := pipeline.New(h.folder.Matter, job.Config)
	h.worker = list.Worker(work)
	job.Waiting()

	group, running := errgroup.WithContext(ctx)
	working, done := context.WithCancel(running)
	group.Go(func() error { return h.folder.Work(working, h.worker, slots) })
	group.Go(func() error {
		defer done()
		if err := job.Start(running, list); err != nil {
			return err
		}
		return h.folder.Wait(running, list)
	})
	if err := group.Wait(); err != nil {
		return false, err
	}
	return true, h.folder.Seal(ctx)
}

// defaultWorkers is one for each core, as long as each could use half its cap.
func defaultWorkers(parserMemory int64) int {
	workers := runtime.GOMAXPROCS(0)
	if free, known := freeMemory(); known {
		workers = min(workers, int(free/(parserMemory/2)))
	}
	return max(1, workers)
}

func (h *folderHost) Watch(ctx context.Context) error {
	// A run that was started a moment ago has this long to take its lock.
	for seen := time.Now(); time.Since(seen) < time.Second; {
		attended, err := h.Attended()
		if attended {
			seen = time.Now()
		}
		if err = errors.Join(err, Sleep(ctx, 200*time.Millisecond)); err != nil {
			return err
		}
	}
	return nil
}

func (*folderHost) CanTally() bool { return true }

func (h *folderHost) Attended() (bool, error) { return h.folder.HasWorker() }
