package report

import "custody/shared/evidence"

// Advice says, for a lawyer, what a problem means and what can be done.
type Advice struct{ Title, Meaning, Action string }

func advise(code string) Advice {
	switch code {
	case string(evidence.Encrypted):
		return Advice{"Encrypted", "It is locked, so its text cannot be searched.",
			"Ask the custodian for the password or an unlocked copy. With a password, run custody retry --passwords FILE."}
	case string(evidence.Corrupt):
		return Advice{"Damaged", "It is not a valid file of its type.",
			"Ask for it to be collected again, or try the native in its own program. If the source is damaged too, log it."}
	case string(evidence.Partial):
		return Advice{"Read in part", "What could be read is kept, but a search may miss the rest.",
			"Review the native, or ask for a repaired or fresh copy."}
	case string(evidence.Unsupported):
		return Advice{"Type not supported", "Custody has no reader for it, so it has no text.",
			"Decide by its name and type whether it could matter. If so, open the native in its own program."}
	case string(evidence.Empty):
		return Advice{"Empty", "There is nothing in it.",
			"Usually nothing. If its name suggests a document, ask whether the original is empty too."}
	case string(evidence.NeedsOCR):
		return Advice{"Picture, scan or older format without text",
			"Search terms cannot find words in a picture. For an older format such as WordPerfect, it can also mean that LibreOffice is missing.",
			"Install Tesseract or LibreOffice if it is missing, and run custody retry --exception needs_ocr --ocr auto, or review it by eye."}
	case string(evidence.Limit):
		return Advice{"Over a limit", "It is larger or more deeply nested than the matter's settings allow.",
			"If it is genuine, raise the limit with custody config, then run custody retry --exception limit."}
	case string(evidence.Timeout):
		return Advice{"Took too long", "Reading it was stopped after two attempts.",
			"Raise long.time with custody config and run custody retry --exception timeout, or review the native."}
	case string(evidence.Crashed):
		return Advice{"Reader failed", "The reader broke down on it, or ran out of memory, twice.",
			"Raise long.memory with custody config and run custody retry --exception crashed, or review the native."}
	case string(evidence.Unreadable):
		return Advice{"Could not be copied", "Its bytes could not be read at the source.",
			"Ask the collector to put right the permissions or the medium, and to send it again."}
	case string(evidence.NotAFile):
		return Advice{"Link or device", "It only points elsewhere, and has no content of its own.",
			"Ask the collector whether what it points to was collected."}
	case string(evidence.Quarantined):
		return Advice{"Quarantined", "It, or the file that held it, is not what was collected. It is never delivered.",
			"Ask the collector for a correct copy, and upload it with --replace. " +
				"Otherwise consider whether the loss must be disclosed."}
	case string(evidence.Missing):
		return Advice{"Missing", "The collector's hash list names it, and it never arrived.",
			"Ask the collector to send it. Otherwise consider whether the loss must be disclosed."}
	case string(evidence.DeadLetter):
		return Advice{"Processing failed", "A fault of the system, not of the document, stopped every attempt.",
			"Have the operator put the fault right and run custody retry, or review the native."}
	}
	return Advice{code, "It was not read in full.", "Review the native."}
}
