//go:build unix

package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"custody/shared/audit/reconcile"
	"custody/shared/evidence"
	"custody/shared/testkit/sample"
)

var mistakeSeeds = flag.Int("mistake-seeds", 6, "how many sequences of mistakes to try")

// Whatever has gone wrong, the commands that Custody itself advises lead to a delivery.
func TestEverySequenceOfMistakesHasAWayOut(t *testing.T) {
	for seed := range uint64(*mistakeSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			a := &analyst{
				t: t, random: rand.New(rand.NewPCG(seed, 1)), dir: t.TempDir(),
				loads: map[string]*load{}, numbers: map[string]string{},
			}
			a.must("config", "retry.attempts=1")
			a.load()
			steps := []func(){a.load, a.wrongList, a.assign, a.withdraw, a.replace, a.damage, a.damage, a.uploadAgain, a.retry, a.deliver}
			for range 8 {
				steps[a.random.IntN(len(steps))]()
			}
			a.deliver()
			a.checkCustodians()
			a.checkDeliveriesAgain()
			a.checkExport()
		})
	}
}

// An analyst works on one matter, and remembers what should be true of it.
type analyst struct {
	t      *testing.T
	random *rand.Rand
	dir    string
	made   int
	loads  map[string]*load
	// numbers holds the path and digest that each control number went out with.
	numbers    map[string]string
	deliveries int
}

// A load is one collection, as its source folder now has it.
type load struct {
	name, custodian string
	files           map[string][]byte
	withdrawn       bool
}

func (a *analyst) newPath(kind string) string {
	a.made++
	return filepath.Join(a.dir, fmt.Sprint(kind, a.made))
}

func (a *analyst) run(args ...string) (status int, output string) {
	var stdout, stderr bytes.Buffer
	status = execute(a.t.Context(), append(args, "--matter", filepath.Join(a.dir, "m")), &stdout, &stderr)
	output = cmp.Or(stdout.String(), stderr.String())
	first, _, _ := strings.Cut(output, "\n")
	a.t.Logf("custody %s: exit %d: %.300s", strings.ReplaceAll(strings.Join(args, " "), a.dir, "."), status, first)
	return status, output
}

// try runs a command that may leave the matter with a problem.
func (a *analyst) try(args ...string) string {
	a.t.Helper()
	status, output := a.run(args...)
	if status != 0 && status != int(exitCustody) {
		a.t.Fatal(output)
	}
	return output
}

func (a *analyst) must(args ...string) string {
	a.t.Helper()
	status, output := a.run(args...)
	if status != 0 {
		a.t.Fatal(output)
	}
	return output
}

// text returns words that no other file has, and enough of them to be stored outside the database.
func (a *analyst) text() []byte {
	a.made++
	return bytes.Repeat(fmt.Appendf(nil, "document%d ", a.made), 100)
}

func (a *analyst) box() []byte {
	members := []sample.File{{Name: "first.txt", Data: a.text()}, {Name: "second.txt", Data: a.text()}}
	return sample.ZIP(members[:1+a.random.IntN(2)]...)
}

func (a *analyst) write(l *load) (dir string) {
	dir = filepath.Join(a.dir, "sources", l.name)
	for name, data := range l.files {
		must(a.t, sample.Write(dir, sample.File{Name: name, Data: data}))
	}
	return dir
}

func (a *analyst) list(files map[string][]byte) (path string) {
	var list []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		list = fmt.Appendf(list, "%s  %s\n", evidence.SumSHA256(files[name]), name)
	}
	path = a.newPath("sums")
	must(a.t, os.WriteFile(path, list, 0o600))
	return path
}

// pick returns a load that has not been withdrawn. The first never is.
func (a *analyst) pick() *load {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(a.loads)), func(name string) bool { return a.loads[name].withdrawn })
	return a.loads[names[a.random.IntN(len(names))]]
}

func (a *analyst) load() {
	l := &load{name: fmt.Sprint("load", len(a.loads)), custodian: fmt.Sprint("person", len(a.loads))}
	l.files = map[string][]byte{"a.txt": a.text(), "b.txt": a.text(), "box.zip": a.box()}
	a.loads[l.name] = l
	args := []string{[]string{"run", "upload"}[a.random.IntN(2)], a.write(l), "--custodian", l.custodian}
	if a.random.IntN(2) == 0 {
		args = append(args, "--hashlist", a.list(l.files))
	}
	a.try(args...)
}

func (a *analyst) wrongList() {
	l := a.pick()
	listed := maps.Clone(l.files)
	listed[[]string{"a.txt", "box.zip", "never.txt"}[a.random.IntN(3)]] = []byte("a typo")
	a.try("run", a.write(l), "--hashlist", a.list(listed))
}

func (a *analyst) assign() {
	l := a.pick()
	l.custodian += "-corrected"
	a.must("assign", l.name, "--custodian", l.custodian, "--reason", "A mistake")
}

func (a *analyst) withdraw() {
	if l := a.pick(); l.name != "load0" {
		l.withdrawn = true
		a.try("withdraw", l.name, "--reason", "A mistake")
	}
}

func (a *analyst) replace() {
	l := a.pick()
	l.files["box.zip"] = a.box()
	if a.random.IntN(2) == 0 {
		a.try("run", a.write(l), "--replace", "--reason", "Collected again")
	} else {
		a.try("run", a.write(l))
	}
}

func (a *analyst) uploadAgain() {
	l := a.pick()
	a.try("run", a.write(l), "--custodian", l.custodian)
}

func (a *analyst) retry() {
	a.try([][]string{{"retry"}, {"retry", "--damaged"}, {"retry", "--outdated", "--reason", "An upgrade"}}[a.random.IntN(3)]...)
}

// damage alters the stored copy of a document, or deletes a whole file of the evidence.
func (a *analyst) damage() {
	store := []string{"evidence", "derived"}[a.random.IntN(2)]
	word := bytes.Fields(a.pick().files["a.txt"])[0]
	remove := store == "evidence" && a.random.IntN(2) == 0
	must(a.t, filepath.WalkDir(filepath.Join(a.dir, "m", store), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		at := bytes.Index(data, slices.Concat(word, []byte(" "), word))
		if err != nil || at < 0 {
			return err
		}
		a.t.Logf("damaging %s in %s, removing it: %t", word, store, remove)
		must(a.t, os.Remove(path))
		if !remove {
			data[at] = 'X'
			must(a.t, os.WriteFile(path, data, 0o600))
		}
		return fs.SkipAll
	}))
}

// followAdvice runs one of the commands that status advises, and reports whether it advised any.
func (a *analyst) followAdvice() bool {
	var report reconcile.Report
	must(a.t, json.Unmarshal([]byte(a.try("status", "--json")), &report))
	if report.State == reconcile.Done {
		return false
	}
	var commands [][]string
	for _, advice := range report.Next {
		if _, command, ok := strings.Cut(advice, ": custody "); ok {
			before, after, _ := strings.Cut(command, " --matter ")
			words := strings.Fields(before)
			if strings.Contains(after, "--reason") {
				words = append(words, "--reason", "As advised")
			}
			if at := slices.Index(words, "FOLDER"); at >= 0 {
				words[at] = a.write(a.loads[words[at+2]])
			}
			commands = append(commands, words)
		}
	}
	if len(commands) == 0 {
		a.t.Fatalf("there is no advice for %q", report.Problems)
	}
	// One piece of advice can need what another gives, as accept needs the lost file.
	a.run(commands[a.random.IntN(len(commands))]...)
	return true
}

func (a *analyst) deliver() {
	for range 25 {
		if a.followAdvice() {
			continue
		}
		out := a.newPath("volume")
		if status, _ := a.run("deliver", "--out", out, "--format", "csv", "--fields", "ControlNumber,FilePath,MD5"); status == 0 {
			a.deliveries++
			a.checkNumbers(out)
			return
		}
		_, unrestorable, _ := strings.Cut(a.try("retry", "--damaged"), "write them off:\n")
		for line := range strings.Lines(unrestorable) {
			if !strings.HasPrefix(line, "  ") {
				break
			}
			a.must("write-off", strings.TrimSpace(line), "--reason", "The source is gone")
		}
	}
	a.t.Fatalf("the matter never came to a delivery:\n%s", a.try("status"))
}

func (a *analyst) checkNumbers(volume string) {
	loadFiles, err := filepath.Glob(filepath.Join(volume, "VOL*.csv"))
	must(a.t, err)
	data, err := os.ReadFile(loadFiles[0])
	must(a.t, err)
	rows, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF")))).ReadAll()
	must(a.t, err)
	for _, row := range rows[1:] {
		number, document := row[0], row[1]+" "+row[2]
		if earlier, delivered := a.numbers[number]; delivered && earlier != document {
			a.t.Errorf("%s was %s, and is now %s", number, earlier, document)
		}
		a.numbers[number] = document
	}
}

// checkDeliveriesAgain writes each volume once more, where its documents' bytes can still be had.
func (a *analyst) checkDeliveriesAgain() {
	a.try("retry", "--damaged")
	for n := 1; n <= a.deliveries; n++ {
		out := a.newPath("again")
		if status, _ := a.run("deliver", "--out", out, "--again", fmt.Sprint(n)); status == 0 {
			a.checkNumbers(out)
		}
	}
}

func (a *analyst) checkCustodians() {
	seen := map[string]bool{}
	for line := range strings.Lines(a.must("items")) {
		var item evidence.Record
		must(a.t, json.Unmarshal([]byte(line), &item))
		l := a.loads[item.Collection]
		seen[item.Collection+"/"+item.Path] = true
		if item.Size != nil && item.Custodian != l.custodian || l.withdrawn != (item.Withdrawn != "") {
			a.t.Errorf("%s/%s has the custodian %q, and withdrawn is %q", l.name, item.Path, item.Custodian, item.Withdrawn)
		}
	}
	for _, l := range a.loads {
		for name := range l.files {
			if !seen[l.name+"/"+name] {
				a.t.Errorf("%s/%s has no row", l.name, name)
			}
		}
	}
}

func (a *analyst) checkExport() {
	export, key := a.newPath("export"), a.newPath("key")
	a.must("export", "--out", export)
	must(a.t, os.WriteFile(key, []byte(a.must("key")), 0o600))
	var out bytes.Buffer
	if execute(a.t.Context(), []string{"verify", export, "--key", key}, &out, &out) != 0 {
		a.t.Error(out.String())
	}
}
