package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"custody/shared/audit/reconcile"
	"custody/shared/evidence"
	"custody/shared/testkit/sample"
)

// run times `custody run` on the input folder, in a new matter, and `custody
// verify` on its export. Prefix is a command to run them under.
func (b *bench) run(name string, prefix ...string) (cost, error) {
	matter := b.path("matter")
	defer os.RemoveAll(matter)
	custody := func(args ...string) (cost, []byte, error) {
		return measure(append(append(prefix, b.custody), args...)...)
	}
	processing, _, err := custody("run", b.path("input"), "--matter", matter, "--ocr", "off")
	if err != nil {
		return cost{}, err
	}
	_, key, err := custody("key", "--matter", matter)
	exports, _ := filepath.Glob(filepath.Join(matter, "exports", "export-*"))
	if err = errors.Join(err, os.WriteFile(b.path("key"), key, 0o600)); err != nil || len(exports) != 1 {
		return cost{}, errors.Join(err, errors.New("the run left no key or no export"))
	}
	verifying, _, err := custody("verify", exports[0], "--key", b.path("key"))
	if err != nil {
		return cost{}, err
	}
	data, err := os.ReadFile(filepath.Join(exports[0], "reconciliation.json"))
	var result reconcile.Report
	if err = errors.Join(err, json.Unmarshal(data, &result)); err != nil {
		return cost{}, err
	}
	// The generated PST's attachments are noise, which no reader claims.
	if result.Total.Status[evidence.Extracted]+result.Total.Exception[evidence.Unsupported] != result.Total.Items {
		return cost{}, fmt.Errorf("not everything was extracted: %v", result.Total.Exception)
	}
	total := processing.plus(verifying)
	report(b.label(name), total, result.Total.Items, result.Total.RootBytes)
	return total, nil
}

// whole is the benchmark of one large file.
func whole(name string, size float64, write generator) func(*bench) error {
	return func(b *bench) error {
		if err := generate(b.path("input/file"), int64(size*b.scale), write); err != nil {
			return err
		}
		_, err := b.run(name)
		return err
	}
}

func mails(b *bench) error {
	written := 0
	grow := func(count float64) (err error) {
		for ; written < int(count*b.scale) && err == nil; written++ {
			err = sample.Write(b.path("input"), sample.File{Name: fmt.Sprintf("%03d/%d.eml", written/1000, written), Data: sample.Mail(written)})
		}
		return err
	}
	if err := grow(20_000); err != nil {
		return err
	}
	run := func(name string, prefix ...string) (cost, error) {
		if err := readThrough(b.path("input")); err != nil {
			return cost{}, err
		}
		return b.run(name, prefix...)
	}
	// A short run feels every change in the machine's speed, so these take turns.
	var all, one []cost
	for range 3 {
		onAll, err := run("20,000 mails")
		if err != nil {
			return err
		}
		onOne, err := run("20,000 mails on one core", "taskset", "-c", "0")
		if err != nil {
			return err
		}
		all, one = append(all, onAll), append(one, onOne)
	}
	few, single := median(all), median(one)
	if err := grow(200_000); err != nil {
		return err
	}
	many, err := run("200,000 mails")
	if err != nil {
		return err
	}
	fmt.Printf("All cores give %.2f times the throughput of one.\n", single.wall.Seconds()/few.wall.Seconds())
	fmt.Printf("Ten times the mails take %.2f times the time and %.2f times the memory.\n",
		many.wall.Seconds()/few.wall.Seconds(), float64(many.memory)/float64(few.memory))
	return nil
}

// readThrough brings a folder's files into the page cache. Otherwise a small input
// would come from memory, and a large one partly from the disk.
func readThrough(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_, err = os.ReadFile(path)
		}
		return err
	})
}

func median(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	return costs[len(costs)/2]
}
