package pstgen

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"

	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/mail/mapi/mapitest"
)

// MailSize is about how many bytes of a file one Mail takes on average.
const MailSize = 50 << 10

// Mailbox returns folders that hold the first count mails, 5,000 to a folder.
// For a file of some size, pass size/MailSize.
func Mailbox(count int) []Folder {
	const perFolder = 5000
	var folders []Folder
	for first := 0; first < count; first += perFolder {
		folders = append(folders, Folder{
			Name: fmt.Sprintf("Inbox %d", len(folders)+1),
			Messages: func(yield func(*mapi.Message) bool) {
				for i := first; i < min(first+perFolder, count) && yield(Mail(i)); i++ {
				}
			},
		})
	}
	return folders
}

// Mail returns mail number i, always the same and unlike any other. It has a
// transport header and both kinds of body, and every fourth has a file attached.
func Mail(i int) *mapi.Message {
	random := rand.New(rand.NewPCG(uint64(i), 1))
	words := strings.Fields("the audit of our contract with schedule and invoice for review meeting price to counsel draft " +
		"quarter is in shipment")
	prose := func(size int) string {
		var text strings.Builder
		for n := 1; text.Len() < size; n++ {
			text.WriteString(words[random.IntN(len(words))])
			if n%11 == 0 {
				text.WriteString(".\r\n")
			} else {
				text.WriteByte(' ')
			}
		}
		return text.String()
	}
	body := fmt.Sprintf("Mail number %d.\r\n%s", i, prose(500+random.IntN(5000)))
	m := mapitest.Mail(fmt.Sprintf("Report %d", i),
		mapitest.Text(mapi.Body, body),
		mapitest.Binary(mapi.HTML, "<html><body><p>"+strings.ReplaceAll(body, "\r\n", "</p>\r\n<p class=\"MsoNormal\">")+"</p></body></html>"),
		mapi.IntProperty(mapi.InternetCodepage, 65001),
		mapitest.Text(mapi.InternetMessageID, fmt.Sprintf("<%d@example.com>", i)),
		mapitest.Text(mapi.TransportMessageHeaders,
			strings.Repeat("Received: from relay.example.com by mail.example.org;\r\n\tMon, 4 Mar 2019 05:06:07 +0000\r\n", 8)+"\r\n"),
	)
	if i%4 == 0 {
		size := 10_000 + random.IntN(270_000)
		a := mapitest.File(fmt.Sprintf("figures-%d.bin", i), "")
		a.Data = func(w io.Writer) error {
			_, err := io.CopyN(w, rand.NewChaCha8([32]byte{byte(i), byte(i >> 8), byte(i >> 16), byte(i >> 24)}), int64(size))
			return err
		}
		m.Attachments = append(m.Attachments, a)
	}
	return m
}
