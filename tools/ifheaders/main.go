// Command ifheaders lists each if statement whose header does work that its
// condition does not test, which no stock linter looks for. `make lint` runs it.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: ifheaders DIR")
		os.Exit(2)
	}
	found, err := search(os.Args[1])
	for _, position := range found {
		fmt.Printf("%s: give the statement in this if header a line of its own\n", position)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	if err != nil || len(found) > 0 {
		os.Exit(1)
	}
}

// search returns the crowded headers in the Go files under root, outside hidden folders.
func search(root string) (found []token.Position, err error) {
	files := token.NewFileSet()
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case filepath.Ext(path) != ".go":
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if statement, ok := node.(*ast.IfStmt); ok && crowded(statement) {
				found = append(found, files.Position(statement.Pos()))
			}
		}
		return nil
	})
	return found, err
}

// crowded allows a header to declare what the condition tests, or to assign the
// error or flag that it tests, and nothing else.
func crowded(statement *ast.IfStmt) bool {
	if statement.Init == nil {
		return false
	}
	assignment, ok := statement.Init.(*ast.AssignStmt)
	if !ok {
		return true
	}
	tested := func(variable ast.Expr) bool { return mentions(statement.Cond, variable) }
	oneCall := len(assignment.Rhs) == 1
	switch {
	case assignment.Tok == token.DEFINE && oneCall:
		return !slices.ContainsFunc(assignment.Lhs, tested)
	case assignment.Tok == token.DEFINE:
		return slices.ContainsFunc(assignment.Lhs, func(variable ast.Expr) bool { return !tested(variable) })
	}
	last := assignment.Lhs[len(assignment.Lhs)-1]
	return !oneCall || !tested(last) || !isOutcome(last)
}

// isOutcome reports whether a variable is named as an error or a flag of success is.
func isOutcome(variable ast.Expr) bool {
	name := strings.ToLower(nameOf(variable))
	return name == "ok" || strings.HasSuffix(name, "err")
}

func mentions(condition, variable ast.Expr) bool {
	for node := range ast.Preorder(condition) {
		if name, ok := node.(*ast.Ident); ok && name.Name == nameOf(variable) {
			return true
		}
	}
	return false
}

// nameOf returns "" for anything but a plain variable.
func nameOf(variable ast.Expr) string {
	if name, ok := variable.(*ast.Ident); ok {
		return name.Name
	}
	return ""
}
