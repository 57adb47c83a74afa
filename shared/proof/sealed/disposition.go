package sealed

import (
	"custody/shared/evidence"
	"custody/shared/proof/census"
)

// standing returns the disposition that an item has by its record alone, before any
// delivery or production. The record has already inherited from its root.
func standing(r, root *evidence.Record) census.Disposition {
	switch {
	case r.Status == evidence.Missing, r.IsRoot() && r.Status == evidence.Excepted && r.Version == "":
		// The second is a file that could not be read where it lay, and so was never uploaded.
		return census.Missing
	case r.Withdrawn != "":
		return census.Withdrawn
	case r.Retired || r.Generation != root.Generation:
		return census.Superseded
	case r.Status.Open():
		return census.NotDelivered
	case r.Status != evidence.Extracted:
		return census.Exception
	case r.Kind == evidence.Container:
		return census.Container
	}
	return census.NotDelivered
}

// Decide returns an item's one disposition. Reviewed is what the latest delivery did with
// it, and produced what the latest production did. Either may be empty.
func Decide(standing, reviewed, produced census.Disposition) census.Disposition {
	switch {
	case !standing.Received(), standing == census.Withdrawn, standing == census.Superseded:
		return standing
	case produced != "":
		return produced
	case reviewed == census.Duplicate, reviewed == census.SystemFile:
		return reviewed
	case standing == census.Exception, reviewed == "":
		// A file that could not be read is never reported as having had no hit.
		return standing
	}
	return reviewed
}

// Permits reports whether Decide could give d to an item with this standing.
func Permits(standing, d census.Disposition) bool {
	switch d {
	case standing:
		return true
	case census.Produced, census.Redacted, census.Withheld, census.Exception:
		// A document that a production could not draw is an exception too.
		return Decide(standing, "", d) == d
	case census.Container, census.NotDelivered, census.Withdrawn, census.Superseded, census.Missing, census.ListCorrected:
		return false
	}
	return Decide(standing, d, "") == d
}
