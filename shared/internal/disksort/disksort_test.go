package disksort

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
)

func TestSortsStablyThroughSeveralRoundsOfMerging(t *testing.T) {
	dir := t.TempDir()
	s := New(dir)
	s.runBytes = 200
	random := rand.New(rand.NewPCG(1, 2))
	var want []Pair
	for i := range 1500 {
		pair := Pair{[]byte(strconv.Itoa(random.IntN(300)))[random.IntN(2):], []byte(strconv.Itoa(i))}
		want = append(want, pair)
		if err := s.Add(pair.Key, pair.Value); err != nil {
			t.Fatal(err)
		}
	}
	if s.runs[0].level == 0 {
		t.Fatal("the test is too small to merge runs")
	}
	slices.SortStableFunc(want, func(a, b Pair) int { return bytes.Compare(a.Key, b.Key) })
	for range 2 {
		i := 0
		for got, err := range s.Sorted() {
			if err != nil || !bytes.Equal(got.Key, want[i].Key) || !bytes.Equal(got.Value, want[i].Value) {
				t.Fatalf("pair %d is %q (%v), want %q", i, got, err, want[i])
			}
			i++
		}
		if i != len(want) {
			t.Fatalf("got %d pairs, want %d", i, len(want))
		}
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%d files were left behind", len(left))
	}
}
