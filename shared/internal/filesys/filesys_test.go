package filesys

import (
	"io/fs"
	"testing"
)

func TestReparsePoints(t *testing.T) {
	const reparsePoint = 0x400
	for name, c := range map[string]struct {
		mode       fs.FileMode
		attributes uint32
		want       fs.FileMode
	}{
		"a plain file":      {},
		"a OneDrive file":   {mode: fs.ModeIrregular, attributes: reparsePoint},
		"a OneDrive folder": {mode: fs.ModeIrregular | fs.ModeDir, attributes: reparsePoint | attributeDirectory, want: fs.ModeDir},
		"a junction":        {mode: fs.ModeIrregular, attributes: reparsePoint | attributeDirectory, want: fs.ModeSymlink},
		"a symbolic link":   {mode: fs.ModeSymlink, attributes: reparsePoint, want: fs.ModeSymlink},
		"a socket":          {mode: fs.ModeSocket, attributes: reparsePoint, want: fs.ModeSocket},
	} {
		t.Run(name, func(t *testing.T) {
			if got := windowsType(c.mode, c.attributes); got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}
