package report

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"

	"custody/shared/handover/loadfile"
)

// csvFiles writes tables in a folder, or nowhere if dir is empty. It keeps its first error.
type csvFiles struct {
	dir     string
	open    []*os.File
	writers []*loadfile.Writer
	err     error
}

// create starts a table, which is also written to also.
func (c *csvFiles) create(name string, also io.Writer, headings ...string) *loadfile.Writer {
	to := also
	if c.dir != "" && c.err == nil {
		var file *os.File
		file, c.err = os.Create(filepath.Join(c.dir, name))
		if c.err == nil {
			c.open = append(c.open, file)
			to = io.MultiWriter(file, also)
		}
	}
	w := loadfile.NewWriter(to, loadfile.CSV, true)
	c.writers = append(c.writers, w)
	c.write(w, headings...)
	return w
}

func (c *csvFiles) write(w *loadfile.Writer, values ...string) {
	c.err = cmp.Or(c.err, w.Write(values...))
}

// finish completes and closes every table.
func (c *csvFiles) finish() error {
	for _, w := range c.writers {
		c.err = cmp.Or(c.err, w.Flush())
	}
	return errors.Join(c.err, c.close())
}

func (c *csvFiles) close() (err error) {
	for _, file := range c.open {
		err = errors.Join(err, file.Close())
	}
	c.open = nil
	return err
}
