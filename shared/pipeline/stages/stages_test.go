package stages

import (
	"slices"
	"testing"

	"custody/shared/evidence"
)

func TestEveryLaneHasAStage(t *testing.T) {
	var names []evidence.Lane
	for _, lane := range All() {
		names = append(names, lane.Name)
		if Of(lane.Name, nil)[lane.Name] == nil {
			t.Errorf("the %s lane has no stage", lane.Name)
		}
		if slots := lane.Slots(lane.Parsers(1)); slots < 1 {
			t.Errorf("with one worker, the %s lane has %d slots", lane.Name, slots)
		}
	}
	if !slices.Equal(names, evidence.Lanes()) || len(names) != evidence.LaneCount {
		t.Errorf("the table has %v, and evidence lists %v with a count of %d", names, evidence.Lanes(), evidence.LaneCount)
	}
}
