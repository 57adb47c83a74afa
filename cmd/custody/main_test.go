package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"custody/shared/evidence"
	"custody/shared/extract/readers"
	"custody/shared/extract/subprocess"
	"custody/shared/extract/subprocess/subprocesstest"
	"custody/shared/testkit/sample"
)

func TestMain(m *testing.M) {
	if subprocess.Invoked() {
		os.Exit(subprocess.Serve(append(subprocesstest.Formats(), readers.All()...)))
	}
	testscript.Main(m, map[string]func(){"custody": main})
}

func TestTranscripts(t *testing.T) {
	cache, _ := os.UserCacheDir()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			// Each script would otherwise compile PDFium again.
			env.Setenv("XDG_CACHE_HOME", cache)
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "rows": rows, "sums": sums, "zip": zipFiles, "unpack": unpack,
			"demo": func(ts *testscript.TestScript, _ bool, args []string) { ts.Check(sample.Demo(ts.MkAbs(args[0]))) },
		},
	})
}

// exits STATUS COMMAND... requires that exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = failure.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", status, args[0])
	}
}

// rows MATTER COLUMN... prints those columns of each item, less the nulls.
func rows(ts *testscript.TestScript, _ bool, args []string) {
	command := exec.Command("custody", "items", "--text", "--matter", ts.MkAbs(args[0]))
	out, err := command.Output()
	ts.Check(err)
	for line := range bytes.Lines(out) {
		var row map[string]any
		ts.Check(json.Unmarshal(line, &row))
		var cells []string
		for _, column := range args[1:] {
			if row[column] != nil {
				cells = append(cells, strings.TrimSpace(fmt.Sprint(row[column])))
			}
		}
		fmt.Fprintln(ts.Stdout(), strings.Join(cells, " "))
	}
}

// sums LIST DIR FILE... writes what sha256sum would in that folder.
func sums(ts *testscript.TestScript, _ bool, args []string) {
	var list []byte
	for _, name := range args[2:] {
		list = fmt.Appendf(list, "%s  %s\n", evidence.SumSHA256([]byte(ts.ReadFile(filepath.Join(args[1], name)))), name)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), list, 0o600))
}

// zip ARCHIVE NAME=FILE... writes a ZIP.
func zipFiles(ts *testscript.TestScript, _ bool, args []string) {
	var members []sample.File
	for _, arg := range args[1:] {
		name, file, _ := strings.Cut(arg, "=")
		members = append(members, sample.File{Name: name, Data: []byte(ts.ReadFile(file))})
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), sample.ZIP(members...), 0o600))
}

// unpack ARCHIVE unpacks a ZIP from testdata.
func unpack(ts *testscript.TestScript, _ bool, args []string) {
	archive, err := zip.OpenReader(filepath.Join("testdata", args[0]))
	ts.Check(err)
	defer archive.Close()
	ts.Check(os.CopyFS(ts.MkAbs("."), archive))
}
