package main

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"custody/shared/extract"
	"custody/shared/extract/readers"
)

// slack times whole runs on two exports of a million messages. One channel is the worst
// case for sorting, and many quiet ones give the most documents.
func slack(b *bench) error {
	for _, w := range []workspace{
		{name: "a million Slack messages in 1 channel", channels: 1, perDay: 5000},
		{name: "a million Slack messages in 100 channels", channels: 100, perDay: 50},
	} {
		path := b.path("input/export.zip")
		if err := generate(path, int64(1e6*b.scale), w.write); err != nil {
			return err
		}
		// Read as a plain ZIP, it would pass for a very fast run.
		result, err := readers.New(readers.All()).Identify(context.Background(), extract.Job{Path: path})
		if err != nil || !strings.HasPrefix(result.Metadata.Extractor, "slack/") {
			return errors.Join(err, fmt.Errorf("the export was taken for %s", result.Metadata.MediaType))
		}
		if _, err := b.run(w.name); err != nil {
			return err
		}
	}
	return nil
}

// A workspace is the shape of an export: how many channels it has, and how many messages each has in a day.
type workspace struct {
	name             string
	channels, perDay int
}

const slackUsers = 200

// write is a generator whose size is a number of messages.
func (w workspace) write(file *os.File, messages int64) error {
	archive := zip.NewWriter(file)
	err := errors.Join(
		writeList(archive, "users.json", slackUsers, func(to io.Writer, i int) {
			fmt.Fprintf(to, `{"id":"U%d","name":"user%[1]d","profile":{"real_name":"Person %[1]d","email":"user%[1]d@example.com"}}`, i)
		}),
		writeList(archive, "channels.json", w.channels, func(to io.Writer, i int) {
			fmt.Fprintf(to, `{"id":"C%d","name":"channel%[1]d"}`, i)
		}))
	for n := 0; int64(n*w.perDay) < messages && err == nil; n++ {
		noon := time.Date(2024, time.January, 1+n/w.channels, 12, 0, 0, 0, time.UTC)
		name := fmt.Sprintf("channel%d/%s.json", n%w.channels, noon.Format(time.DateOnly))
		err = writeList(archive, name, w.perDay, func(to io.Writer, i int) { writeMessage(to, n*w.perDay+i, noon.Unix()+int64(i)) })
	}
	return errors.Join(err, archive.Close())
}

// writeList adds a JSON array of count elements.
func writeList(archive *zip.Writer, name string, count int, element func(to io.Writer, i int)) error {
	member, err := archive.Create(name)
	if err != nil {
		return err
	}
	// A bufio.Writer keeps its first error for Flush.
	to := bufio.NewWriter(member)
	separator := "["
	for i := range count {
		fmt.Fprint(to, separator)
		element(to, i)
		separator = ","
	}
	fmt.Fprint(to, "]")
	return to.Flush()
}

// writeMessage writes about 550 bytes. As in Slack's own exports, the words come twice, with the author's profile.
func writeMessage(to io.Writer, number int, seconds int64) {
	const format = `{"type":"message","client_msg_id":"%036[1]d","ts":"%[2]d.000100","user":"U%[3]d","text":"<@U%[4]d> %[5]s","team":"T1",` +
		`"user_profile":{"real_name":"Person %[3]d","name":"user%[3]d","team":"T1","is_restricted":false},` +
		`"blocks":[{"type":"rich_text","block_id":"b%[1]d","elements":[{"type":"rich_text_section","elements":` +
		`[{"type":"user","user_id":"U%[4]d"},{"type":"text","text":" %[5]s"}]}]}]}`
	words := fmt.Sprintf("here are the figures for order %d, which we agreed on the call", number)
	fmt.Fprintf(to, format, number, seconds, number%slackUsers, (number+1)%slackUsers, words)
}
