package main

import (
	"cmp"
	"context"
	"fmt"

	"custody/shared/matter"
	"custody/shared/matter/host"
	"custody/shared/pipeline"
)

// A session is an open matter, with the host that keeps it.
type session struct {
	*matter.Matter
	host host.Host
}

// host returns what --matter names, without opening it.
func (a *app) host() (host.Host, error) {
	h, err := host.New(a.matterName, func() {
		fmt.Fprintln(a.stderr, "custody: AWS cannot be reached. Waiting for the network, for at least ten minutes in all.")
	})
	if err != nil {
		return nil, usageError{err}
	}
	return h, nil
}

// with opens the matter for the length of use.
func (a *app) with(ctx context.Context, mode host.Mode, use func(*session) error) error {
	h, err := a.host()
	if err != nil {
		return err
	}
	m, err := h.Open(ctx, mode)
	if err != nil {
		return err
	}
	err = use(&session{Matter: m, host: h})
	return cmp.Or(err, h.Close())
}

// reader returns a work list for a command that only reads.
func (s *session) reader() *pipeline.WorkList { return pipeline.New(s.Matter, pipeline.Config{}) }

// operate gives use an operator, and does no work itself. What use records is
// sealed before operate returns.
func (a *app) operate(ctx context.Context, mode host.Mode, use func(*session, *pipeline.Operator) error) error {
	return a.with(ctx, mode, func(s *session) error {
		actor, err := s.host.Actor(ctx)
		if err != nil {
			return err
		}
		if err := use(s, pipeline.New(s.Matter, pipeline.Config{Actor: actor}).Operator()); err != nil {
			return err
		}
		return s.Seal(ctx)
	})
}
