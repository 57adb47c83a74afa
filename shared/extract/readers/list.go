// Package readers chooses the reader for a file and runs it.
package readers

import (
	"custody/shared/extract"
	"custody/shared/extract/archive/binhex"
	"custody/shared/extract/archive/rarfile"
	"custody/shared/extract/archive/sevenzipfile"
	"custody/shared/extract/archive/singlefile"
	"custody/shared/extract/archive/splitpart"
	"custody/shared/extract/archive/tarfile"
	"custody/shared/extract/archive/zipfile"
	"custody/shared/extract/chat/rsmf"
	"custody/shared/extract/chat/slack"
	"custody/shared/extract/chat/whatsapp"
	"custody/shared/extract/disk"
	"custody/shared/extract/disk/ad1"
	"custody/shared/extract/image/metafile"
	"custody/shared/extract/image/picture"
	"custody/shared/extract/mail/eml"
	"custody/shared/extract/mail/mbox"
	"custody/shared/extract/mail/msg"
	"custody/shared/extract/mail/olm"
	"custody/shared/extract/mail/pst"
	"custody/shared/extract/mail/tnef"
	"custody/shared/extract/mail/vault"
	"custody/shared/extract/mail/vobject"
	"custody/shared/extract/office/doc"
	"custody/shared/extract/office/epub"
	"custody/shared/extract/office/iwork"
	"custody/shared/extract/office/odf"
	"custody/shared/extract/office/older"
	"custody/shared/extract/office/ole"
	"custody/shared/extract/office/ooxml"
	"custody/shared/extract/office/ppt"
	"custody/shared/extract/office/rtf"
	"custody/shared/extract/office/unknownpackage"
	"custody/shared/extract/office/xls"
	"custody/shared/extract/office/xps"
	"custody/shared/extract/pdf"
	"custody/shared/extract/text/htmltext"
	"custody/shared/extract/text/plain"
	"custody/shared/extract/text/xmltext"
)

// All returns every reader, in the order in which they are asked. A format
// that is stored inside another's wrapper (DOCX in ZIP, MSG in OLE) comes
// before that wrapper, and those recognised by guesswork come last.
func All() []extract.Format {
	return []extract.Format{
		// Outlook.
		pst.Format(),
		msg.Format(),
		tnef.Format(),

		// Office Open XML and OpenDocument.
		ooxml.DOCX(), ooxml.XLSX(), ooxml.PPTX(), ooxml.VSDX(), ooxml.Encrypted(), odf.Format(),

		// Other documents that are ZIPs.
		iwork.Format(),
		xps.Format(),
		epub.Format(),
		unknownpackage.Format(),

		// Office 97 to 2003, RTF and other OLE files.
		doc.Format(),
		xls.Format(),
		ppt.Format(),
		rtf.Format(),
		older.Format(),
		ole.Format(),

		// Forensic images.
		disk.E01(),
		ad1.Format(),
		disk.Unread(),
		disk.Raw(),

		// Archives.
		tarfile.Format(),
		singlefile.Format(),
		sevenzipfile.Format(),
		rarfile.Format(),
		splitpart.Format(),

		// Exports of chats and mail, which may be ZIPs, JSON, XML, mail or plain text.
		olm.Format(),
		rsmf.Format(),
		slack.Format(),
		whatsapp.Format(),
		vault.Format(),

		// Any other ZIP, and BinHex.
		zipfile.Format(),
		binhex.Format(),

		// Pictures.
		picture.Format(),
		metafile.Format(),

		// PDF.
		pdf.Format(),

		// Mail, markup and plain text.
		mbox.Format(),
		eml.Format(),
		eml.SMIMEFormat(),
		vobject.Format(),
		htmltext.Format(),
		xmltext.Format(),
		plain.Format(),
	}
}
