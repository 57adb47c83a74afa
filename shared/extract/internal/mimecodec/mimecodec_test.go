package mimecodec_test

import (
	"bytes"
	"encoding/base64"
	"mime/quotedprintable"
	"slices"
	"testing"

	"custody/shared/extract/internal/mimecodec"
)

func decode(encoding mimecodec.Encoding, body []byte) (data []byte, damaged bool) {
	decoder := mimecodec.Decoder{Encoding: encoding}
	for line := range bytes.Lines(body) {
		data = decoder.Append(data, line)
	}
	return data, decoder.Damaged()
}

// FuzzRoundTrip takes the standard library's encoders for the judge.
func FuzzRoundTrip(f *testing.F) {
	f.Add([]byte("caf\xe9 = 3 \r\n\x00 "), uint8(75))
	f.Add(bytes.Repeat([]byte("a long line "), 20), uint8(6))
	f.Fuzz(func(t *testing.T, data []byte, width uint8) {
		// Lines of any length are decoded, although MIME asks for a multiple of four.
		var inBase64 []byte
		for line := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, data), int(width)+1) {
			inBase64 = append(append(inBase64, line...), "\r\n"...)
		}
		if got, damaged := decode(mimecodec.Base64, inBase64); damaged || !bytes.Equal(got, data) {
			t.Errorf("base64 gave %q, and damaged is %v", got, damaged)
		}

		var quoted bytes.Buffer
		encoder := quotedprintable.NewWriter(&quoted)
		encoder.Binary = true
		_, _ = encoder.Write(data)
		encoder.Close()
		if got, damaged := decode(mimecodec.QuotedPrintable, quoted.Bytes()); damaged || !bytes.Equal(got, data) {
			t.Errorf("quoted-printable gave %q, and damaged is %v", got, damaged)
		}
	})
}

func FuzzAnyBody(f *testing.F) {
	f.Add([]byte("begin 644 a\n#86)C\nend\n"))
	f.Add([]byte("YWJj!ZA==\n-- a list's footer --\n=4=\n"))
	f.Fuzz(func(t *testing.T, body []byte) {
		// A uuencoded line of two bytes, which has lost its trailing spaces, stands for up to 63.
		const mostGrowth = 63
		for _, encoding := range []mimecodec.Encoding{mimecodec.Base64, mimecodec.QuotedPrintable, mimecodec.UUEncode} {
			if data, _ := decode(encoding, body); len(data) > mostGrowth*len(body) {
				t.Errorf("encoding %d made %d bytes of %d", encoding, len(data), len(body))
			}
		}
	})
}
