package verify

import (
	"bytes"
	"encoding/json"
	"errors"

	"custody/shared/audit/derive"
	"custody/shared/audit/reconcile"
	"custody/shared/release"
)

// checkReport sets the stored reconciliation against the derived one: every byte
// if this release wrote it, and otherwise the facts alone.
func (c *checker) checkReport() error {
	var asJSON, asText bytes.Buffer
	if err := errors.Join(c.Report.WriteJSON(&asJSON), c.Report.WriteText(&asText)); err != nil {
		return err
	}
	storedJSON, haveJSON := c.read(derive.ReportFile, 2*int64(asJSON.Len())+1<<20)
	storedText, haveText := c.read(derive.ReportTextFile, 2*int64(asText.Len())+1<<20)
	derivedJSON := asJSON.Bytes()
	if c.Release != release.Version() {
		c.Reworded = !bytes.Equal(storedJSON, derivedJSON) || !bytes.Equal(storedText, asText.Bytes())
		storedJSON = facts(storedJSON)
		derivedJSON = facts(derivedJSON)
		haveText = false
	}
	if haveJSON {
		c.compareReport(derive.ReportFile, storedJSON, derivedJSON)
	}
	if haveText {
		c.compareReport(derive.ReportTextFile, storedText, asText.Bytes())
	}
	return nil
}

// facts returns a report without its wording, or as it is if it is no report.
func facts(data []byte) []byte {
	var report reconcile.Report
	var out bytes.Buffer
	if json.Unmarshal(data, &report) != nil {
		return data
	}
	report.DropWording()
	if report.WriteJSON(&out) != nil {
		return data
	}
	return out.Bytes()
}

func (c *checker) compareReport(name string, stored, derived []byte) {
	if bytes.Equal(stored, derived) {
		return
	}
	have := append(bytes.SplitAfter(stored, []byte("\n")), nil)
	want := append(bytes.SplitAfter(derived, []byte("\n")), nil)
	line := 0
	for bytes.Equal(have[line], want[line]) {
		line++
	}
	c.problem("%s is not the reconciliation that the log gives: line %d is %.200q, not %.200q",
		name, line+1, bytes.TrimSpace(have[line]), bytes.TrimSpace(want[line]))
}
