// Package census defines the files of a proof that can be served on the other side.
// The writer and the verifier share nothing else. docs/expert/proof-format.md describes the bytes.
package census

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"custody/shared/evidence"
)

// Columns is the first line of CensusFile.
const Columns = "Token,Parent,Depth,Children,Kind,Integrity,Disposition,Commitment"

// A Token stands for one item in every proof of a matter, and says nothing about it.
type Token string

// Valid reports whether t has the form of a token.
func (t Token) Valid() bool { return isBase32(string(t), tokenBytes) }

// A Line is all that the census shows of one item.
type Line struct {
	Token Token
	// Parent is empty, and Depth 0, for a file that was uploaded.
	Parent Token
	Depth  int64
	// Children counts the lines that name this one as their parent.
	Children    int64
	Kind        evidence.Kind
	Integrity   evidence.Integrity
	Disposition Disposition
	// Commitment fixes the item's Record without showing it.
	Commitment Hash
}

// String returns the line as it is in the file, without its line feed.
func (l Line) String() string {
	return fmt.Sprintf("%s,%s,%d,%d,%s,%s,%s,%s", l.Token, l.Parent, l.Depth, l.Children, l.Kind, l.Integrity, l.Disposition, l.Commitment)
}

// ParseLine reverses Line.String, and accepts no other spelling.
func ParseLine(text string) (Line, error) {
	const columns = 8
	fields := strings.SplitN(text, ",", columns+1)
	if len(fields) != columns {
		return Line{}, fmt.Errorf("it does not have %d fields", columns)
	}
	depth, depthOK := parseCount(fields[2])
	children, childrenOK := parseCount(fields[3])
	l := Line{
		Token: Token(fields[0]), Parent: Token(fields[1]), Depth: depth, Children: children,
		Kind: evidence.Kind(fields[4]), Integrity: evidence.Integrity(fields[5]),
		Disposition: Disposition(fields[6]), Commitment: Hash(fields[7]),
	}
	switch {
	case !l.Token.Valid() || l.Parent != "" && !l.Parent.Valid() || !isBase32(string(l.Commitment), hashBytes):
		return Line{}, errors.New("a token or the commitment is malformed")
	case !depthOK || !childrenOK:
		return Line{}, errors.New("its depth or its number of children is not a number")
	case (l.Parent == "") != (l.Depth == 0):
		return Line{}, errors.New("only a line with no parent has depth 0")
	case !isKind(l.Kind):
		return Line{}, errors.New("its kind is not a short word")
	case !isIntegrity(l.Integrity):
		return Line{}, errors.New("its integrity is unknown")
	case l.Disposition.Meaning() == "":
		return Line{}, errors.New("it does not have one known disposition")
	}
	return l, nil
}

func parseCount(text string) (int64, bool) {
	n, err := strconv.ParseUint(text, 10, 62)
	return int64(n), err == nil && strconv.FormatUint(n, 10) == text
}

// isKind takes any short word, since a later release may know more kinds.
func isKind(kind evidence.Kind) bool {
	return len(kind) <= 20 && strings.Trim(string(kind), "abcdefghijklmnopqrstuvwxyz_") == ""
}

func isIntegrity(integrity evidence.Integrity) bool {
	switch integrity {
	case "", evidence.Matched, evidence.Mismatch, evidence.Unlisted, evidence.Unverified:
		return true
	}
	return false
}
