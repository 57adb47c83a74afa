package query

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The command line is read later, and can ask for more.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A naive is a term for an evaluator that shares no code with the parser or the scanner.
// It holds the whole text, and tries every pair of hits.
type naive struct {
	op          string
	words       []string
	distance    int
	left, right *naive
}

type hit struct{ first, last int }

func (n *naive) String() string {
	switch n.op {
	case "":
		return strings.Join(n.words, " ")
	case "NOT":
		return fmt.Sprintf("(NOT %s)", n.left)
	case "AND", "OR":
		return fmt.Sprintf("(%s %s %s)", n.left, n.op, n.right)
	}
	return fmt.Sprintf("(%s %s/%d %s)", n.left, n.op, n.distance, n.right)
}

func (n *naive) holds(text []string) bool {
	switch n.op {
	case "NOT":
		return !n.left.holds(text)
	case "AND":
		return n.left.holds(text) && n.right.holds(text)
	case "OR":
		return n.left.holds(text) || n.right.holds(text)
	}
	return len(n.hits(text)) > 0
}

func (n *naive) hasAnd() bool {
	return n.op == "AND" || n.op == "OR" && (n.left.hasAnd() || n.right.hasAnd())
}

func (n *naive) hits(text []string) (hits []hit) {
	switch n.op {
	case "":
		wildcards := strings.NewReplacer("*", "[a-z0-9]*", "?", "[a-z0-9]", "=", "[0-9]", "xfirstword", "<", "xlastword", ">")
		phrase := regexp.MustCompile("^" + wildcards.Replace(n.String()) + "$")
		for i := 0; i+len(n.words) <= len(text); i++ {
			if phrase.MatchString(strings.Join(text[i:i+len(n.words)], " ")) {
				hits = append(hits, hit{i, i + len(n.words) - 1})
			}
		}
		return hits
	case "AND", "OR":
		return append(n.left.hits(text), n.right.hits(text)...)
	}
	precedes := func(a, b hit) bool { return a.last < b.first && b.first-a.last <= n.distance }
	near := func(a, b hit) bool { return precedes(a, b) || n.op != "PRE" && precedes(b, a) }
	anchor, other, pairs := n.left, n.right, near
	if anchor.hasAnd() {
		anchor, other = other, anchor
		pairs = func(a, b hit) bool { return near(b, a) }
	}
	others := other.hits(text)
	for _, a := range anchor.hits(text) {
		satisfied := other.satisfies(text, func(b hit) bool { return pairs(a, b) })
		if satisfied == (n.op != "NOT W") {
			hits = append(hits, a)
		}
		for _, b := range others {
			if satisfied && n.op != "NOT W" && pairs(a, b) && !slices.Contains(hits, b) {
				hits = append(hits, b)
			}
		}
	}
	return hits
}

func (n *naive) satisfies(text []string, near func(hit) bool) bool {
	switch n.op {
	case "AND":
		return n.left.satisfies(text, near) && n.right.satisfies(text, near)
	case "OR":
		return n.left.satisfies(text, near) || n.right.satisfies(text, near)
	}
	return slices.ContainsFunc(n.hits(text), near)
}

func drawTerm(t *rapid.T, depth int, ops []string) *naive {
	if depth == 0 || rapid.IntRange(0, 4).Draw(t, "stop") == 4 {
		words := []string{"a", "b", "c", "ab", "a*", "*b", "?", "a=", "a*b", "*", "xfirstword", "xlastword"}
		return &naive{words: rapid.SliceOfN(rapid.SampledFrom(words), 1, 2).Draw(t, "words")}
	}
	n := &naive{op: rapid.SampledFrom(ops).Draw(t, "op"), distance: rapid.IntRange(1, 3).Draw(t, "distance")}
	if n.op == "AND" || n.op == "OR" || n.op == "NOT" {
		n.left = drawTerm(t, depth-1, ops)
		n.right = drawTerm(t, depth-1, ops)
		return n
	}
	n.left = drawTerm(t, depth-1, []string{"W", "PRE", "NOT W", "OR"})
	n.right = drawTerm(t, depth-1, []string{"AND", "W", "PRE", "NOT W", "OR"})
	if n.op != "NOT W" && rapid.Bool().Draw(t, "swap") {
		n.left, n.right = n.right, n.left
	}
	return n
}

func TestTheScannerAgreesWithANaiveEvaluator(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var naives []*naive
		var terms []*Term
		for range 3 {
			n := drawTerm(t, rapid.IntRange(1, 3).Draw(t, "depth"), []string{"W", "NOT W", "PRE", "AND", "OR", "NOT"})
			term, err := Parse(n.String())
			if err != nil {
				t.Fatalf("%s: %v", n, err)
			}
			naives = append(naives, n)
			terms = append(terms, term)
		}
		scanner := NewSet(terms).NewScanner()
		// The smallest window that works makes these short texts slide it.
		scanner.window = scanner.set.reach + 1
		for range 2 {
			length := rapid.IntRange(0, 40).Draw(t, "length")
			words := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "ab", "a1", "acb", "zz"}), length, length).Draw(t, "text")
			text := strings.ToUpper(strings.Join(words, rapid.SampledFrom([]string{" ", ", ", "-", "\n", "—"}).Draw(t, "gap")))
			result, err := scanner.Scan(strings.NewReader(text))
			if err != nil {
				t.Fatal(err)
			}
			for i, n := range naives {
				want := n.holds(slices.Concat([]string{"<"}, words, []string{">"}))
				if slices.Contains(result.Terms, i) != want {
					t.Fatalf("%s in %q: want %v", n, text, want)
				}
			}
		}
	})
}
