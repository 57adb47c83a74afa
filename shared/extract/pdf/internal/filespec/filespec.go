// Package filespec finds the embedded files of a PDF wherever they hang. PDFium
// lists only those of the name tree and of annotations, and has no call that
// reads an arbitrary object.
//
// The input is what PDFium writes when it copies a document: numbered objects
// one after another, not encrypted, each stream with its length given directly.
package filespec

import (
	"bytes"
	"errors"
	"strconv"
)

// A Spec is a file specification that has an embedded stream (ISO 32000-1, 7.11.3).
type Spec struct {
	// Stream is the number of the object that holds the file.
	Stream int
	// Name and Description are in PDF syntax, and empty if they are absent.
	Name, Description []byte
}

// ErrSyntax means that the objects could not be read to their end.
var ErrSyntax = errors.New("the PDF's objects are malformed")

// Find returns one Spec for each embedded stream, in the order of the file.
// With an error, it returns those that came before the damage.
func Find(file []byte) ([]Spec, error) {
	p := &parser{data: file}
	objects := map[int][]byte{}
	var err error
	for err == nil {
		first := p.token()
		number, numberErr := strconv.Atoi(string(first))
		if string(first) == "xref" {
			break
		}
		p.token() // The generation.
		if numberErr != nil || string(p.token()) != "obj" {
			err = ErrSyntax
			break
		}
		objects[number], err = p.object()
	}

	var specs []Spec
	seen := map[int]bool{}
	for _, entries := range p.specs {
		streams := entries["EF"]
		if number, ok := reference(streams); ok {
			streams = objects[number]
		}
		_, byKey, _ := (&parser{data: streams}).value(0)
		if number, ok := reference(firstOf(byKey)); ok && !seen[number] {
			seen[number] = true
			specs = append(specs, Spec{Stream: number, Name: firstOf(entries), Description: entries["Desc"]})
		}
	}
	return specs, err
}

// firstOf returns the entry that a viewer prefers, among those that may name a file or hold its stream.
func firstOf(entries dictionary) []byte {
	for _, key := range [...]string{"UF", "F", "DOS", "Mac", "Unix"} {
		if value := entries[key]; len(value) > 0 && string(value) != "()" && string(value) != "<>" {
			return value
		}
	}
	return nil
}

// reference returns the object number in "12 0 R".
func reference(value []byte) (int, bool) {
	fields := bytes.Fields(value[:min(len(value), 64)])
	if len(fields) != 3 || string(fields[2]) != "R" {
		return 0, false
	}
	number, err := strconv.Atoi(string(fields[0]))
	return number, err == nil && number > 0
}
