package ole

import (
	"cmp"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// Format returns the reader of last resort for compound files. It unwraps one
// that only holds another file, and types the rest.
func Format() extract.Format {
	return extract.Format{Name: "ole", Version: 2, Sniff: sniff, Read: read}
}

type class struct {
	entry, what, extension, mediaType string
	kind                              evidence.Kind
}

// classify knows a storage by an entry that only one program writes.
func classify(storage *Entry) class {
	for _, c := range [...]class{
		{"WordDocument", "a Word document", ".doc", "application/msword", evidence.Document},
		{"Workbook", "an Excel workbook", ".xls", "application/vnd.ms-excel", evidence.Spreadsheet},
		{"Book", "an Excel workbook", ".xls", "application/vnd.ms-excel", evidence.Spreadsheet},
		{"PowerPoint Document", "a PowerPoint presentation", ".ppt", "application/vnd.ms-powerpoint", evidence.Presentation},
		{"PP40", "a PowerPoint 4 presentation", ".ppt", "application/vnd.ms-powerpoint", evidence.Presentation},
		{"__properties_version1.0", "an Outlook item", ".msg", "application/vnd.ms-outlook", evidence.Email},
		{"VisioDocument", "a Visio drawing", ".vsd", "application/vnd.visio", evidence.Document},
		{"Quill", "a Publisher document", ".pub", "application/vnd.ms-publisher", evidence.Document},
		{"MatOST", "a Works document", ".wps", "application/vnd.ms-works", evidence.Document},
		{"PerfectOffice_MAIN", "a WordPerfect document", ".wpd", "application/vnd.wordperfect", evidence.Document},
		{"NativeContent_MAIN", "a Quattro Pro workbook", ".qpw", "application/x-quattro-pro", evidence.Spreadsheet},
		{"StarWriterDocument", "a StarWriter document", ".sdw", "application/vnd.stardivision.writer", evidence.Document},
		{"\x05HwpSummaryInformation", "a Hangul document", ".hwp", "application/x-hwp", evidence.Document},
		{"Props", "a Project plan", ".mpp", "application/vnd.ms-project", evidence.Document},
		{"Props9", "a Project plan", ".mpp", "application/vnd.ms-project", evidence.Document},
		{"Props12", "a Project plan", ".mpp", "application/vnd.ms-project", evidence.Document},
		{"Props14", "a Project plan", ".mpp", "application/vnd.ms-project", evidence.Document},
		{"Equation Native", "an Equation Editor formula", ".ole", "application/vnd.ms-equation", evidence.Other},
	} {
		if storage.Child(c.entry) != nil {
			return c
		}
	}
	return class{what: "a compound file of an unknown kind", extension: ".ole", mediaType: "application/x-ole-storage", kind: evidence.Other}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	if !Is(in.Head) {
		return evidence.Type{}, false
	}
	c := classify(Root(in))
	if _, ok := Unwrap(Root(in)); ok {
		c.kind = evidence.Container
	}
	return evidence.Type{MediaType: c.mediaType, Kind: c.kind}, true
}

func read(in *extract.Input, out extract.Output) error {
	file, err := Open(in)
	if err != nil {
		return err
	}
	Summarise(file.Root, out.Meta())
	if inner, ok := Unwrap(file.Root); ok {
		return cmp.Or(inner.Emit(out, "object", "object"), file.Damage())
	}
	if file.rightsManaged() || file.Root.Child("EncryptedPackage") != nil {
		return evidence.Encrypted.Faultf("It is encrypted or protected by rights management.")
	}
	return cmp.Or(file.Damage(), evidence.Unsupported.Faultf("It is %s, for which there is no reader.", classify(file.Root).what))
}
