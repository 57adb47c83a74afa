package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/matter/stack"
	"custody/shared/testkit/sample"
)

// A smoke is one run of the check on one matter.
type smoke struct {
	name, custodyPath string
	loadItems         int
	patience          time.Duration
	emulated          bool

	matter *stack.Stack
	// runName starts the name of each collection of this run, so that a run can be repeated.
	runName string
	scratch string
	started time.Time
}

// ourKey matches the keys of the evidence that any run has uploaded.
var ourKey = regexp.MustCompile(`^(_hashlists/)?smoke-\d{8}-\d{6}-[a-z]+/`)

// open finds the matter, and refuses it unless it is a throwaway. Nothing that is
// uploaded can be taken out of a matter again.
func (s *smoke) open(ctx context.Context) (err error) {
	s.started = time.Now().UTC()
	s.runName = s.started.Format("smoke-20060102-150405")
	if s.matter, err = stack.Open(ctx, s.name); err != nil {
		return err
	}
	if err := s.checkHoldsNothingElse(ctx); err != nil {
		return err
	}
	if !s.emulated {
		if err := s.checkLock(ctx); err != nil {
			return err
		}
	}
	s.scratch, err = os.MkdirTemp("", "custody-smoke")
	return err
}

func (s *smoke) checkHoldsNothingElse(ctx context.Context) error {
	refuse := func(what string) error {
		return fmt.Errorf("aws://%s holds %s, which this check did not make; deploy a throwaway matter for it", s.name, what)
	}
	for listing, err := range s.matter.Evidence.List(ctx, "", "") {
		if err != nil {
			return err
		}
		if !ourKey.MatchString(listing.Key) {
			return refuse(strconv.Quote(listing.Key))
		}
	}
	// A collection can have rows and no object, if none of its files could be read.
	for row, err := range s.matter.Table.Rows(ctx, ledger.CollectionClass) {
		if err != nil {
			return err
		}
		if !ourKey.MatchString(row.Collection.Name + "/") {
			return refuse("the collection " + strconv.Quote(row.Collection.Name))
		}
	}
	return nil
}

// checkLock tells a throwaway from a real matter that is still empty.
func (s *smoke) checkLock(ctx context.Context) error {
	const longestLock = 7
	answer, err := aws(ctx, "Stacks[0].Parameters[?ParameterKey=='LockDays'].ParameterValue",
		"cloudformation", "describe-stacks", "--stack-name", "custody-"+s.name)
	if err != nil {
		return err
	}
	if days, err := strconv.Atoi(answer); err != nil || days > longestLock {
		return fmt.Errorf("aws://%s locks its evidence for %s days, so it is no throwaway; deploy a matter with LockDays=1", s.name, answer)
	}
	return nil
}

// execute runs a program, and returns its output if it exits with one of the statuses.
func execute(ctx context.Context, statuses []int, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	cmd.WaitDelay = 5 * time.Second
	stdout, err := cmd.Output()
	if slices.Contains(statuses, cmd.ProcessState.ExitCode()) {
		return stdout, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	const linesToShow = 8
	said := strings.Split(strings.TrimSpace(string(stdout)+stderr.String()), "\n")
	said = said[max(0, len(said)-linesToShow):]
	return nil, fmt.Errorf("%s %s: %w\n%s", filepath.Base(program), args[0], err, strings.Join(said, "\n"))
}

// aws runs the AWS CLI, and returns the part of its answer that a JMESPath query selects.
func aws(ctx context.Context, query string, args ...string) (string, error) {
	answer, err := execute(ctx, []int{0}, "aws", append(args, "--query", query, "--output", "text")...)
	return strings.TrimSpace(string(answer)), err
}

// custody runs a command on the matter. Exit status 3 is no error here, since it may
// speak of what an earlier step left; each step judges its own rows.
func (s *smoke) custody(ctx context.Context, args ...string) error {
	_, err := s.custodyOutput(ctx, []int{0, 3}, args...)
	return err
}

func (s *smoke) custodyOutput(ctx context.Context, statuses []int, args ...string) ([]byte, error) {
	return execute(ctx, statuses, s.custodyPath, append(args, "--matter", "aws://"+s.name)...)
}

// send uploads files as a collection, and closes it.
func (s *smoke) send(ctx context.Context, collection string, files ...sample.File) error {
	dir := filepath.Join(s.scratch, collection)
	if err := sample.Write(dir, files...); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := s.custody(ctx, "upload", dir, "--collection", collection, "--ocr", "off"); err != nil {
		return err
	}
	return s.custody(ctx, "close", collection)
}

// An item is the part of a line of `custody items` that the steps look at.
type item struct {
	ID                                     evidence.ItemID `json:"item_id"`
	Status                                 evidence.Status
	Collection, Path, Detail, SHA256, Text string
}

// items lists a collection, or the whole matter if it is not named.
func (s *smoke) items(ctx context.Context, collection string, flags ...string) ([]item, error) {
	lines, err := s.custodyOutput(ctx, []int{0}, append([]string{"items"}, flags...)...)
	if err != nil {
		return nil, err
	}
	var items []item
	for line := range bytes.Lines(lines) {
		var i item
		if err := json.Unmarshal(line, &i); err != nil {
			return nil, err
		}
		if collection == "" || i.Collection == collection {
			items = append(items, i)
		}
	}
	return items, nil
}

// await asks until the answer is yes. It asks less often as time goes by.
func await(ctx context.Context, done func() (bool, error)) error {
	for wait := 500 * time.Millisecond; ; wait = min(wait*5/4, 10*time.Second) {
		if yes, err := done(); yes || err != nil {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// awaitStatus waits until a collection's items have their outcomes, and requires their
// number and their status.
func (s *smoke) awaitStatus(ctx context.Context, collection string, count int, status evidence.Status) ([]item, error) {
	var items []item
	err := await(ctx, func() (bool, error) {
		listed, err := s.items(ctx, collection)
		if err != nil {
			return false, err
		}
		items = listed
		if slices.ContainsFunc(items, func(i item) bool { return !i.Status.Open() && i.Status != status }) {
			return true, nil
		}
		return len(items) >= count && !slices.ContainsFunc(items, func(i item) bool { return i.Status.Open() }), nil
	})
	problem := ""
	if i := slices.IndexFunc(items, func(i item) bool { return i.Status != status }); i >= 0 {
		problem = s.describe(ctx, items[i])
	} else if len(items) != count {
		problem = fmt.Sprintf("%s has %d items, and should have %d", collection, len(items), count)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w\n%s", err, problem)
	case problem != "":
		return nil, errors.New(problem)
	}
	return items, nil
}

// describe says what became of an item, and what its last event says.
func (s *smoke) describe(ctx context.Context, i item) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	detail := i.Detail
	// The status alone must do if the ledger cannot be read.
	history, _ := s.history(ctx, i.ID)
	for _, event := range history {
		if event.Detail != "" && i.Detail == "" {
			detail = event.Detail
		}
	}
	return fmt.Sprintf("%s has the status %s. %s", i.Path, i.Status, detail)
}

func (s *smoke) history(ctx context.Context, id evidence.ItemID) ([]*ledger.Event, error) {
	var history []*ledger.Event
	for entry, err := range s.matter.Table.Events(ctx, id) {
		if err != nil {
			return nil, err
		}
		event, err := ledger.DecodeEvent(entry.JSON)
		if err != nil {
			return nil, err
		}
		history = append(history, event)
	}
	return history, nil
}

// requireText requires each phrase to be in the text of some item of a collection.
func (s *smoke) requireText(ctx context.Context, collection string, phrases ...string) error {
	items, err := s.items(ctx, collection, "--text")
	if err != nil {
		return err
	}
	for _, phrase := range phrases {
		if !slices.ContainsFunc(items, func(i item) bool { return strings.Contains(i.Text, phrase) }) {
			return fmt.Errorf("no text in %s has the words %q", collection, phrase)
		}
	}
	return nil
}
