package main

import (
	"bufio"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/readers"
)

// timed reports on work that is done in this process.
func timed(name string, size int64, work func() (items int64, err error)) (cost, error) {
	start, before := time.Now(), ownCPU()
	items, err := work()
	c := cost{wall: time.Since(start), cpu: ownCPU() - before}
	if err == nil {
		report(name, c, items, size)
	}
	return c, err
}

// digests sets the pipeline's hashing beside MD5, the slowest of its three.
func digests(b *bench) error {
	path, size := b.path("input/file"), int64(4e9*b.scale)
	if err := generate(path, size, writeText); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Sync(); err != nil {
		return err
	}
	ours, err := timed(b.label("SHA-256, SHA-1 and MD5 of 4 GB"), size, func() (int64, error) {
		_, _, err := spool.Sum(context.Background(), spool.Three, io.NewSectionReader(file, 0, size))
		return 1, err
	})
	if err != nil {
		return err
	}
	alone, err := timed("  MD5 alone", size, func() (int64, error) {
		_, err := io.CopyBuffer(md5.New(), io.NewSectionReader(file, 0, size), make([]byte, 256<<10))
		return 1, err
	})
	if err = errors.Join(err, peer(1, size, "hashdeep", "-c", "md5,sha1,sha256", path)); err == nil {
		fmt.Printf("Three digests run at %.0f%% of the speed of MD5 alone.\n", 100*alone.wall.Seconds()/ours.wall.Seconds())
	}
	return err
}

// pst times a whole run, and then the reader alone beside two others, each
// writing one file or folder for each message.
func pst(b *bench) error {
	if err := whole("a 2 GB PST", 2e9, writePST)(b); err != nil {
		return err
	}
	path, out := b.path("input/file"), &messageFiles{dir: b.path("out"), buffer: bufio.NewWriterSize(nil, 256<<10)}
	info, err := os.Stat(path)
	if err = errors.Join(err, os.Mkdir(out.dir, 0o755), os.Mkdir(b.path("readpst"), 0o755)); err != nil {
		return err
	}
	if _, _, err := measure("true"); err != nil {
		return err
	}
	if _, err := timed("its messages written out by the reader", info.Size(), func() (int64, error) {
		result, err := readers.New(readers.All()).Extract(context.Background(), extract.Job{Path: path}, out)
		if result.Fault != nil {
			err = result.Fault
		}
		return out.count, err
	}); err != nil {
		return err
	}
	return errors.Join(
		peer(out.count, info.Size(), "readpst", "-q", "-e", "-o", b.path("readpst"), path),
		peer(out.count, info.Size(), "pffexport", "-q", "-t", b.path("pffexport"), path))
}

type messageFiles struct {
	dir    string
	count  int64
	file   *os.File
	buffer *bufio.Writer
}

func (m *messageFiles) Write(p []byte) (int, error) { return len(p), nil }

func (m *messageFiles) BeginChild(evidence.Type, extract.Child) (_ io.Writer, err error) {
	m.count++
	m.file, err = os.Create(fmt.Sprintf("%s/%d.eml", m.dir, m.count))
	m.buffer.Reset(m.file)
	return m.buffer, err
}

func (m *messageFiles) EndChild(fault *evidence.Fault) error {
	if fault != nil {
		return fault
	}
	return errors.Join(m.buffer.Flush(), m.file.Close())
}
