package pdfium

import (
	"context"
	"io"

	"github.com/samyfodil/wazy/api"
)

// Copy writes the document in PDFium's own plain form: not encrypted, in one
// revision, and with no object streams. Objects keep their numbers.
func (d *Document) Copy(to io.Writer) error {
	const removeSecurity = 1 << 2 // FPDF_REMOVE_SECURITY
	d.file.copy = to
	defer func() { d.file.copy = nil }()
	if d.in.call("FPDF_SaveAsCopy", d.handle, d.in.call("FPDF_FILEWRITE_Create"), removeSecurity) == 0 {
		return ErrDamaged
	}
	return nil
}

// writeBlock is FPDF_FILEWRITE.WriteBlock(this, data, size).
func writeBlock(ctx context.Context, module api.Module, stack []uint64) {
	to := ctx.Value(fileKey{}).(*file).copy
	block, ok := module.Memory().Read(uint32(stack[1]), uint32(stack[2]))
	stack[0] = 0
	if !ok || to == nil {
		return
	}
	if _, err := to.Write(block); err == nil {
		stack[0] = 1
	}
}
