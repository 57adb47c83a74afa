package disk

import (
	"bytes"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// Unread returns the reader that names the containers from collectors that Custody cannot open, and says what to ask for.
func Unread() extract.Format {
	sniff := func(in *extract.Input) (evidence.Type, bool) {
		found := identifyUnread(in)
		return evidence.Type{MediaType: found.mediaType, Kind: evidence.Container}, found.name != ""
	}
	read := func(in *extract.Input, _ extract.Output) error {
		found := identifyUnread(in)
		if found.encrypted {
			return evidence.Encrypted.Faultf("It is %s, which no password opens here. %s", found.name, found.advice)
		}
		return evidence.Unsupported.Faultf("It is %s, for which there is no reader. %s", found.name, found.advice)
	}
	return extract.Format{Name: "unread-image", Version: 1, Sniff: sniff, Read: read}
}

type unread struct {
	name, mediaType, advice string
	encrypted               bool
}

func identifyUnread(in *extract.Input) unread {
	const (
		askForImage  = "Ask the collector for an E01 or a raw image of the same disk."
		askForExport = "Ask the collector to export its mail as PST, MBOX or EML, and its other documents as files."
		shadowCopy   = "\x6b\x87\x08\x38\x76\xc1\x48\x4e\xb7\xae\x04\x04\x6e\x6c\xc7\x52"
	)
	switch head := in.Head; {
	case has(head, 0, "LVF\x09\r\n\xff\x00"):
		return unread{name: "an EnCase logical evidence file (L01)", mediaType: "application/x-ewf-logical", advice: askForFiles}
	case has(head, 0, "LEF2\r\n\x81\x00"):
		return unread{name: "an EnCase logical evidence file (Lx01)", mediaType: "application/x-ewf2-logical", advice: askForFiles}
	case has(head, 0, "EVF2\r\n\x81\x00"):
		return unread{name: "an EnCase image of version 2 (Ex01)", mediaType: "application/x-ewf2", advice: askForImage}
	case has(head, 0, "AFF10\r\n\x00"):
		return unread{name: "an AFF image", mediaType: "application/x-aff", advice: askForImage}
	case has(head, 0, "ADCRYPT\x00"):
		const advice = "Ask the collector for a copy without AD encryption."
		return unread{name: "an image encrypted by FTK Imager", mediaType: "application/x-ad-encrypted", advice: advice, encrypted: true}
	case has(head, 0, "KDMV") && has(head, 5, "\x00\x00\x00"), has(head, 0, "COWD\x01\x00\x00\x00"):
		return unread{name: "a VMware virtual disk (VMDK)", mediaType: "application/x-vmdk", advice: askForImage}
	case has(head, 0, "conectix\x00"):
		return unread{name: "a dynamic or differencing virtual disk (VHD)", mediaType: "application/x-vhd", advice: askForImage}
	case has(head, 0, "vhdxfile") && bytes.IndexByte(head, 0) >= 0:
		return unread{name: "a Hyper-V virtual disk (VHDX)", mediaType: "application/x-vhdx", advice: askForImage}
	case has(head, 0, "QFI\xfb"):
		return unread{name: "a QEMU virtual disk (QCOW)", mediaType: "application/x-qemu-disk", advice: askForImage}
	case has(head, 64, "\x7f\x10\xda\xbe"):
		return unread{name: "a VirtualBox virtual disk (VDI)", mediaType: "application/x-virtualbox-vdi", advice: askForImage}
	case has(head, 0, shadowCopy):
		const advice = "If earlier versions of files matter, ask the collector to export them."
		return unread{name: "a store of Windows' shadow copies", mediaType: "application/x-volume-shadow-copy", advice: advice}
	case has(head, 0, "\x1a\x00\x00\x04\x00\x00"), has(head, 0, "\x1a\x00\x00\x03\x00\x00"):
		return unread{name: "a Lotus Notes database (NSF)", mediaType: "application/vnd.lotus-notes", advice: askForExport}
	case isAppleImage(in):
		return unread{name: "an Apple disk image (DMG)", mediaType: "application/x-apple-diskimage", advice: askForFiles}
	case isOpticalImage(in):
		return unread{name: "an image of a CD or DVD (ISO 9660 or UDF)", mediaType: "application/x-iso9660-image", advice: askForFiles}
	}
	return unread{}
}

// isAppleImage looks for the trailer. The image starts with compressed data, which another reader might claim.
func isAppleImage(in *extract.Input) bool {
	const trailerSize, extension = 512, ".dmg"
	if in.Size < trailerSize || !strings.EqualFold(in.Name[max(0, len(in.Name)-len(extension)):], extension) {
		return false
	}
	var signature [4]byte
	_, _ = in.ReadAt(signature[:], in.Size-trailerSize)
	return string(signature[:]) == "koly"
}

// isOpticalImage reads past the head only if that is blank, as it is on a disc that does not boot.
func isOpticalImage(in *extract.Input) bool {
	if in.Size <= opticalAt || in.Head[0] != 0 || bytes.Count(in.Head, []byte{0}) < len(in.Head) {
		return false
	}
	var descriptor [8]byte
	_, _ = in.ReadAt(descriptor[:], opticalAt)
	return isOptical(descriptor[:])
}
