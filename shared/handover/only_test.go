package handover_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (f *fixture) deliverOnly(list string) error {
	path := filepath.Join(f.dir, "only.txt")
	f.Must(os.WriteFile(path, []byte(list), 0o666))
	snapshot := f.open()
	defer snapshot.Close()
	order := f.order("v")
	var err error
	order.Options.Only, err = snapshot.ReadOnlyList(path)
	f.Must(err)
	_, err = snapshot.Deliver(f.T.Context(), order)
	return err
}

func TestAnEntryAboveTheHeadingIsKept(t *testing.T) {
	f := newFixture(t)
	f.Collect("c", file("ann/a", "a"), file("ann/b", "b"), file("ann/c", "c"))
	f.Must(f.deliverOnly("For review\nann/a\nPath\nann/b\n"))
	f.expect("v/VOL001.dat", row{"FilePath": "ann/a"}, row{"FilePath": "ann/b"})
}

func TestAListThatNamesAContainerIsRefused(t *testing.T) {
	f := newFixture(t)
	f.Collect("c", file("ann/a", "a"), archive("ann/box.zip", file("b", "b")))
	err := f.deliverOnly("ann/a\nann/box.zip\n")
	if err == nil || !strings.Contains(err.Error(), "line 2 of the list only.txt names the container") {
		t.Errorf("got %v", err)
	}
}
