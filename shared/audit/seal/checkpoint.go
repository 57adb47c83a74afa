package seal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/tlog"
)

// A Checkpoint commits to the first Size entries of a log (c2sp.org/tlog-checkpoint).
type Checkpoint struct {
	Origin string
	Size   int64
	Root   tlog.Hash
	// Signed is the note that says so.
	Signed []byte
}

func checkpointText(origin string, tree *Tree) string {
	return fmt.Sprintf("%s\n%d\n%s\n", origin, tree.Size(), tree.Root())
}

// Covers reports whether the checkpoint is that of tree.
func (c Checkpoint) Covers(tree *Tree) bool { return c.Size == tree.Size() && c.Root == tree.Root() }

// ParseCheckpoint reads a checkpoint and leaves its signature to Key.Check.
func ParseCheckpoint(signed []byte) (Checkpoint, error) {
	lines := NoteLines(signed)
	if len(lines) != 3 {
		return Checkpoint{}, errors.New("a checkpoint has an origin, a size and a root hash, then a blank line and a signature")
	}
	size, err := strconv.ParseInt(lines[1], 10, 64)
	if err != nil || size < 0 || strconv.FormatInt(size, 10) != lines[1] {
		return Checkpoint{}, errors.New("the second line of a checkpoint is its size, and this one is not a number")
	}
	root, err := tlog.ParseHash(lines[2])
	if err != nil {
		return Checkpoint{}, errors.New("the third line of a checkpoint is its root hash, and this one is not 32 bytes in base64")
	}
	return Checkpoint{Origin: lines[0], Size: size, Root: root, Signed: signed}, nil
}

// CheckpointFile is the name of an export's checkpoint.
const CheckpointFile = "checkpoint"

// ReadCheckpointFile is ParseCheckpoint for a file that may have been through a
// mail program or an editor. A folder stands for the checkpoint of the export in it.
func ReadCheckpointFile(path string) (Checkpoint, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, CheckpointFile)
	}
	data, err := readSmall(path)
	if err != nil {
		return Checkpoint{}, err
	}
	if lines := savedLines(data); len(lines) > 3 {
		data = []byte(strings.Join(lines[:3], "\n") + "\n\n" + strings.Join(lines[3:], "\n") + "\n")
	}
	checkpoint, err := ParseCheckpoint(data)
	if err != nil {
		return Checkpoint{}, fmt.Errorf("%s: %w", path, err)
	}
	return checkpoint, nil
}
