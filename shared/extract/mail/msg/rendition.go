package msg

import (
	"io"

	"custody/shared/extract"
	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/office/ole"
)

// WriteRendition writes an MSG file as Internet mail, as a message out of a PST is written.
func WriteRendition(w io.Writer, content io.ReaderAt, size int64) error {
	in, err := extract.NewInput(content, size, "")
	if err != nil {
		return err
	}
	file, err := ole.Open(in)
	if err != nil {
		return err
	}
	return new(mapi.Renderer).Render(w, topMessage(file), "")
}
