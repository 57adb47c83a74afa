package report

import "cmp"

// typeName says what a lawyer would call a media type. The tables keep the type itself.
func typeName(mediaType string) string {
	const ooxml, odf = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."
	return cmp.Or(map[string]string{
		"message/rfc822":                      "Message (EML, or out of a mailbox)",
		"application/vnd.ms-outlook":          "Outlook message (MSG)",
		"application/vnd.ms-outlook-pst":      "Outlook mailbox (PST, OST)",
		"application/vnd.ms-tnef":             "Outlook attachment (winmail.dat)",
		"application/mbox":                    "Mailbox (MBOX)",
		"application/x-outlook-olm":           "Outlook for Mac archive (OLM)",
		"application/x-slack-export":          "Slack export",
		"application/x-whatsapp-export":       "WhatsApp export",
		"application/x-rsmf":                  "Chat (RSMF, or one day of an export)",
		"application/pdf":                     "PDF",
		"application/rtf":                     "Rich text (RTF)",
		"application/msword":                  "Word 97–2003",
		"application/vnd.ms-excel":            "Excel 97–2003",
		"application/vnd.ms-powerpoint":       "PowerPoint 97–2003",
		ooxml + "wordprocessingml.document":   "Word",
		ooxml + "spreadsheetml.sheet":         "Excel",
		ooxml + "presentationml.presentation": "PowerPoint",
		odf + "text":                          "OpenDocument text",
		odf + "spreadsheet":                   "OpenDocument spreadsheet",
		odf + "presentation":                  "OpenDocument presentation",
		"text/plain":                          "Plain text",
		"text/html":                           "Web page (HTML)",
		"text/csv":                            "Table (CSV)",
		"text/calendar":                       "Calendar (ICS)",
		"text/vcard":                          "Contact card (vCard)",
		"image/jpeg":                          "JPEG picture",
		"image/png":                           "PNG picture",
		"image/gif":                           "GIF picture",
		"image/bmp":                           "BMP picture",
		"image/tiff":                          "TIFF picture",
		"image/emf":                           "Windows drawing (EMF)",
		"image/wmf":                           "Windows drawing (WMF)",
		"application/zip":                     "ZIP archive",
		"application/x-7z-compressed":         "7-Zip archive",
		"application/vnd.rar":                 "RAR archive",
		"application/x-tar":                   "TAR archive",
		"application/pkcs7-signature":         "Digital signature",
		"application/x-empty":                 "Empty file",
		"application/octet-stream":            "Not recognised",
		"":                                    "Never read",
	}[mediaType], mediaType)
}
