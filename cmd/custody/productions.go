package main

import (
	"context"

	"custody/shared/handover/report"
	"custody/shared/production/record"
)

// productionsOf returns a matter's productions as counsel's report shows them.
func productionsOf(ctx context.Context, s *session) ([]report.Production, error) {
	all, err := record.All(ctx, s.Table)
	if err != nil {
		return nil, err
	}
	var shown []report.Production
	for _, p := range all {
		line := report.Production{
			Volume: p.Volume(), Finished: p.Finished, BegBates: p.BegBates, EndBates: p.EndBates, Pages: p.Pages,
			Images: p.Counts[record.Produced], Natives: p.Counts[record.Native], Redacted: p.Counts[record.Redacted],
			Withheld: p.Counts[record.Withheld], StandIns: p.Counts[record.Unnamed] + p.Counts[record.Failed],
		}
		for _, number := range p.Replaces {
			line.Replaces = append(line.Replaces, (&record.Production{Number: number}).Volume())
		}
		shown = append(shown, line)
	}
	return shown, nil
}
