package main

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"os"

	"custody/shared/extract/mail/pst/pstgen"
	"custody/shared/testkit/sample"
)

// A generator writes about size bytes.
type generator func(file *os.File, size int64) error

func generate(path string, size int64, write generator) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file, size), file.Close())
}

// distinct calls write with pieces of text, no two alike, until they make size.
func distinct(size int64, piece int, write func(i int, text []byte) error) error {
	text := sample.Prose(0, piece)
	for i := 0; int64(i)*int64(len(text)) < size; i++ {
		copy(text, fmt.Sprintf("%09d", i))
		if err := write(i, text); err != nil {
			return err
		}
	}
	return nil
}

func writeText(file *os.File, size int64) error {
	return distinct(size, 1<<20, func(_ int, text []byte) error {
		_, err := file.Write(text)
		return err
	})
}

// writeMbox writes mails of 50 KB.
func writeMbox(file *os.File, size int64) error {
	return distinct(size, 48<<10, func(i int, text []byte) error {
		_, err := file.Write(sample.MboxEntry(append(sample.Mail(i), text...)))
		return err
	})
}

// writeZIP writes members of 200 KB, stored, so that the file has the full size.
func writeZIP(file *os.File, size int64) error {
	buffered := bufio.NewWriterSize(file, 1<<20)
	w := zip.NewWriter(buffered)
	err := distinct(size, 200<<10, func(i int, text []byte) error {
		member, err := w.CreateHeader(&zip.FileHeader{Name: fmt.Sprintf("%03d/%d.txt", i/1000, i)})
		if err == nil {
			_, err = member.Write(text)
		}
		return err
	})
	return errors.Join(err, w.Close(), buffered.Flush())
}

func writePST(file *os.File, size int64) error {
	return pstgen.Write(file, pstgen.Options{Obfuscation: pstgen.Permute}, pstgen.Mailbox(int(size/pstgen.MailSize))...)
}
