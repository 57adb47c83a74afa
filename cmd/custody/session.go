package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strings"

	"custody/shared/matter"
	"custody/shared/matter/embedded"
	"custody/shared/matter/stack"
	"custody/shared/pipeline"
)

// A session is an open matter.
type session struct {
	*matter.Matter
	// folder is nil for a matter on AWS.
	folder *embedded.Folder
}

// Whether a command makes the matter's folder if there is none.
const (
	mustExist = false
	mayCreate = true
)

func (a *app) stackName() (string, bool) { return strings.CutPrefix(a.matterName, "aws://") }

// with opens the matter for the length of use.
func (a *app) with(ctx context.Context, create bool, use func(*session) error) error {
	return a.withUnchecked(ctx, create, func(s *session) error {
		if s.folder == nil {
			return use(s)
		}
		if err := s.checkHistory(ctx); err != nil {
			return err
		}
		defer s.noteHistory(context.WithoutCancel(ctx))
		return use(s)
	})
}

// withUnchecked is with for the commands that help to examine a damaged matter.
func (a *app) withUnchecked(ctx context.Context, create bool, use func(*session) error) error {
	name, onAWS := a.stackName()
	switch {
	case name == "":
		return usagef("give --matter a folder, or aws://NAME")
	case onAWS:
		m, err := stack.Open(ctx, name)
		if err != nil {
			return err
		}
		return use(&session{Matter: m})
	case strings.Contains(name, "://"):
		return usagef("%q is neither a folder nor aws://NAME", name)
	}

	folder, err := embedded.Open(name)
	if errors.Is(err, embedded.ErrNoMatter) {
		if !create {
			return fmt.Errorf("there is no matter in %q; custody run or custody upload makes one", name)
		}
		if err = embedded.Create(ctx, name); err == nil {
			folder, err = embedded.Open(name)
		}
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("the matter %q cannot be opened for writing: %w", name, failure.Err)
	}
	if err != nil {
		return fmt.Errorf("the matter %q cannot be opened: %w", name, err)
	}
	err = use(&session{Matter: folder.Matter, folder: folder})
	closeErr := folder.Close()
	if err == nil {
		err = closeErr
	}
	return err
}

// actor returns who audit events will name.
func (s *session) actor(ctx context.Context) (string, error) {
	if s.folder == nil {
		return stack.Caller(ctx)
	}
	name := fmt.Sprint("uid", os.Getuid())
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	host, _ := os.Hostname()
	return name + "@" + host, nil
}

// operate gives use a pipeline that acts for the operator and does no work
// itself. What it records is sealed before operate returns.
func (a *app) operate(ctx context.Context, create bool, use func(*session, *pipeline.Pipeline) error) error {
	return a.with(ctx, create, func(s *session) error {
		actor, err := s.actor(ctx)
		if err == nil {
			err = use(s, pipeline.New(s.Matter, pipeline.Config{Actor: actor}))
		}
		if err == nil && s.Seal != nil {
			err = s.Seal(ctx)
		}
		return err
	})
}
