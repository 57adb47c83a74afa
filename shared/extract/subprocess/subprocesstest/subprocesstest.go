// Package subprocesstest has a format whose files make the reader misbehave. It is
// for tests alone, whose TestMain serves it ahead of the real formats:
//
//	if subprocess.Invoked() {
//		os.Exit(subprocess.Serve(append(subprocesstest.Formats(), readers.All()...)))
//	}
package subprocesstest

import (
	"bytes"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// MediaType is the type of every file that File makes.
const MediaType = "application/x-custody-test"

const magic = "\x00custody test steps\n"

// A Step is one thing for the reader to do.
type Step string

// The steps that end badly.
const (
	Spin     Step = "spin"
	Overflow Step = "overflow"
	// Exhaust gives up at 4 GiB, in case the job has no memory limit.
	Exhaust Step = "exhaust"
	Panic   Step = "panic"
	Exit    Step = "exit"
)

// The steps that write what the helper knows as the file's text.
const (
	PID         Step = "pid"
	Environment Step = "environment"
	Passwords   Step = "passwords"
)

// Text writes a line's worth of text, times over.
func Text(text string, times int) Step { return Step("text " + strconv.Itoa(times) + " " + text) }

// Child reports a child that holds its own name, times over.
func Child(name string, times int) Step { return Step("child " + strconv.Itoa(times) + " " + name) }

// Sleep takes its time.
func Sleep(d time.Duration) Step { return Step("sleep " + strconv.Itoa(int(d.Milliseconds()))) }

// Untimed sleeps outside the job's limits.
func Untimed(d time.Duration) Step { return Step("untimed " + strconv.Itoa(int(d.Milliseconds()))) }

// File returns a file whose reader takes these steps.
func File(steps ...Step) []byte {
	file := []byte(magic)
	for _, step := range steps {
		file = append(append(file, step...), '\n')
	}
	return file
}

// Formats returns the reader of what File makes.
func Formats() []extract.Format {
	return []extract.Format{{
		Name: "test", Version: 1, Read: read,
		Sniff: func(in *extract.Input) (evidence.Type, bool) {
			return evidence.Type{MediaType: MediaType, Kind: evidence.Document}, bytes.HasPrefix(in.Head, []byte(magic))
		},
	}}
}

func read(in *extract.Input, out extract.Output) error {
	file, err := io.ReadAll(in.Stream())
	if err != nil {
		return err
	}
	for i, line := range strings.Split(string(file[len(magic):]), "\n") {
		verb, rest, _ := strings.Cut(line, " ")
		number, word, _ := strings.Cut(rest, " ")
		n, _ := strconv.Atoi(number)
		switch Step(verb) {
		case Spin:
			for spins := 0; ; spins++ {
			}
		case Overflow:
			recurse(0) //nolint:staticcheck // Its effect is the overflow.
		case Exhaust:
			exhaust()
		case Panic:
			panic("the document's own words")
		case Exit:
			os.Exit(7)
		case PID:
			out.WriteString(strconv.Itoa(os.Getpid()))
		case Environment:
			out.WriteString(strings.Join(os.Environ(), "\n"))
		case Passwords:
			out.WriteString(strings.Join(in.Passwords(), "\n"))
		case "text":
			out.WriteString(strings.Repeat(word, n))
		case "sleep":
			time.Sleep(time.Duration(n) * time.Millisecond)
		case "untimed":
			in.Untimed(func() { time.Sleep(time.Duration(n) * time.Millisecond) })
		case "child":
			err = out.Child(extract.Child{Locator: strconv.Itoa(i), Path: word}, func(w io.Writer) error {
				_, err := io.WriteString(w, strings.Repeat(word, n))
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func recurse(depth int) int {
	if depth < 0 {
		return 0
	}
	return recurse(depth+1) + 1
}

func exhaust() int {
	var held [][]byte
	for range 4 << 10 {
		held = append(held, bytes.Repeat([]byte{1}, 1<<20))
	}
	return len(held)
}
