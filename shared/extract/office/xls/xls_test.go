package xls_test

import (
	"crypto/rc4"
	"crypto/sha1"
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/office/ole"
	"custody/shared/extract/office/xls"
	"custody/shared/testkit/extracttest"
)

// pack writes an int as 16 bits, and anything else in its own size.
func pack(fields ...any) (data []byte) {
	for _, field := range fields {
		switch value := field.(type) {
		case int:
			field = uint16(value)
		case string:
			field = []byte(value)
		}
		data, _ = binary.Append(data, binary.LittleEndian, field)
	}
	return data
}

func rec(typ int, fields ...any) []byte { return pack(typ, len(pack(fields...)), pack(fields...)) }

func biff8(filePass []byte) []byte {
	return slices.Concat(
		rec(0x809, 0x600, 5), filePass, rec(0x41e, 164, 10, "\x00yyyy-mm-dd"), rec(0xe0, 0, 0), rec(0xe0, 0, 164),
		rec(0x85, 0, 0, 1, "\x05\x00Costs"),
		rec(0xfc, uint32(2), uint32(2), 3, "\x00ab"), rec(0x3c, "\x01\x16\x04", 4, "\x00next"), rec(0x0a),
		rec(0x809, 0x600, 0x10), rec(0x14, 15, "\x00&L&\"A,B\"&12R&&D"),
		rec(0xfd, 0, 0, 0, 0, 0), rec(0x203, 0, 1, 1, 36892.0), rec(0xbd, 1, 0, 0, uint32(1234<<2|3), 0),
		rec(0x06, 1, 1, 0, 0, 0, 0, 0xffff), rec(0x207, 3, "\x00sum"), rec(0x205, 1, 2, 0, "\x07\x01"), rec(0xfd, 2, 0, 0, 1, 0),
		rec(0x1b6, make([]byte, 10), 3), rec(0x3c, "\x00why"), rec(0x1c, 0, 0, 0, 0, 2, "\x00Cy"),
		rec(0x1b8, make([]byte, 28), uint32(3), uint32(0x79eac9e0), make([]byte, 16), "u\x00:\x00v\x00", 0), rec(0x0a))
}

const biff8Text = "Costs\nR&D\nabЖ\t2001-01-01\n12.34\tsum\t#DIV/0!\nnext\nwhy\nCy\nu:v\n"

func biff5() []byte {
	return slices.Concat(rec(0x809, 0x500, 5), rec(0x42, 1251), rec(0x85, 0, 0, 0, "\x01S"), rec(0x0a),
		rec(0x809, 0x500, 0x10), rec(0x204, 0, 0, 0, 3, "\xc6\xf3\xea"), rec(0x0a))
}

func biff2() []byte {
	return slices.Concat(rec(0x09, 2, 0x10), rec(0x04, 0, 0, "\x00\x00\x00\x03old"), rec(0x02, 0, 1, "\x00\x00\x00", 7), rec(0x0a))
}

func wrap(stream []byte) []byte { return ole.Build(map[string][]byte{"Workbook": stream}) }

func read(t *testing.T, file []byte, passwords ...string) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, xls.Format(), extracttest.Input(t, "x", file, passwords...))
}

func TestEachVersion(t *testing.T) {
	for _, c := range []struct {
		name   string
		file   []byte
		want   string
		hidden bool
	}{
		{name: "BIFF8", file: wrap(biff8(nil)), want: biff8Text, hidden: true},
		{name: "BIFF5", file: wrap(biff5()), want: "S\nЖук\n"},
		{name: "BIFF2", file: biff2(), want: "old\t7\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := read(t, c.file)
			got.WantText(t, c.want)
			if got.Metadata.HiddenContent != c.hidden {
				t.Errorf("HiddenContent is %v", got.Metadata.HiddenContent)
			}
		})
	}
}

func TestEmbeddedWorkbookIsAFileOfItsOwn(t *testing.T) {
	got := read(t, ole.Build(map[string][]byte{"Workbook": biff5(), "MBD0001/Workbook": biff8(nil)}))
	if len(got.Children) != 1 || !got.Children[0].Rendition || read(t, got.Children[0].Data).Text != biff8Text {
		t.Errorf("got %d children", len(got.Children))
	}
}

func TestTruncationKeepsTheStringsOfLostCells(t *testing.T) {
	stream := biff8(nil)
	if got := read(t, wrap(stream[:len(stream)-134])); got.Exception != evidence.Corrupt || !strings.Contains(got.Text, "next") {
		t.Errorf("got %+v", got)
	}
}

// encrypted uses RC4 CryptoAPI. The stream is shorter than one block.
func encrypted(password string) []byte {
	const salt, verifier = "0123456789abcdef", "fedcba9876543210"
	h0 := sha1.Sum(pack(salt, strings.Join(strings.Split(password, ""), "\x00"), "\x00"))
	key := sha1.Sum(pack(h0[:], uint32(0)))
	encrypt := func(data []byte) []byte {
		cipher, _ := rc4.NewCipher(key[:16])
		cipher.XORKeyStream(data, data)
		return data
	}
	check := encrypt(pack(verifier, sha1.Sum([]byte(verifier))))
	stream := biff8(rec(0x2f, 1, 2, 2, []uint32{4, 20, 4, 0, 0x6801, 0x8004, 128, 16}, salt, check[:16], uint32(20), check[16:]))
	hidden := encrypt(slices.Clone(stream))
	for at, data := int64(0), ole.Data(stream); at < data.Len(); at += 4 + data.U16(at+2) {
		if typ := data.U16(at); typ != 0x809 && typ != 0x2f {
			copy(data.Part(at+4, data.U16(at+2)), hidden[at+4:])
		}
	}
	return stream
}

func TestEncryption(t *testing.T) {
	if got := read(t, wrap(encrypted("VelvetSweatshop"))); got.Text != biff8Text || got.Metadata.PasswordProtected {
		t.Errorf("default password: got %+v", got)
	}
	if got := read(t, wrap(encrypted("plum")), "pear", "plum"); got.Text != biff8Text || !got.Metadata.PasswordProtected {
		t.Errorf("right password: got %+v", got)
	}
	if got := read(t, wrap(encrypted("plum")), "pear"); got.Exception != evidence.Encrypted || got.Text != "" {
		t.Errorf("wrong password: got %+v", got)
	}
}

// LibreOffice wrote this file, with the older RC4 scheme.
func TestDefaultPasswordOfAnotherWriter(t *testing.T) {
	file, err := os.ReadFile("testdata/default-password.xls")
	if err != nil {
		t.Fatal(err)
	}
	if got := read(t, file); !strings.HasSuffix(got.Text, "Secret\n") || got.Exception != "" {
		t.Errorf("got %+v", got)
	}
}

// The reader takes a bare stream too, so the mutations reach the records.
func FuzzStream(f *testing.F) {
	ledger, err := os.ReadFile("../testdata/ledger.xls")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(ole.Root(extracttest.Input(f, "x", ledger)).Child("Workbook").Bytes(1 << 20))
	extracttest.Fuzz(f, xls.Format(), biff8(nil), biff5(), biff2(), encrypted("VelvetSweatshop"),
		biff8(slices.Concat(rec(0xeb, 0x6e00, 0xf01e, uint32(20), make([]byte, 9)), rec(0x3c, make([]byte, 11)), rec(0x7f, 9, 1, 0, 0, 40))))
}
