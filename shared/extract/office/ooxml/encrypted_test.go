package ooxml_test

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/xuri/excelize/v2"

	"custody/shared/evidence"
	"custody/shared/extract/office/internal/zippackage/ziptest"
	"custody/shared/extract/office/ole"
	"custody/shared/extract/office/ooxml"
	"custody/shared/testkit/extracttest"
)

// agile encrypts with an ASCII password and a spin count of 1.
func agile(t testing.TB, plain []byte, password string) []byte {
	t.Helper()
	sum := func(pieces ...[]byte) []byte { s := sha512.Sum512(slices.Concat(pieces...)); return s[:] }
	seal := func(key, iv, data []byte) []byte {
		block, err := aes.NewCipher(key[:32])
		if err != nil {
			t.Fatal(err)
		}
		data = slices.Concat(data, make([]byte, -len(data)&15))
		cipher.NewCBCEncrypter(block, iv[:16]).CryptBlocks(data, data)
		return data
	}
	salt, secret, verifier := []byte("0123456789abcdef"), sum()[:32], []byte("fedcba9876543210")
	var wide []byte
	for _, c := range []byte(password) {
		wide = append(wide, c, 0)
	}
	text := base64.StdEncoding.EncodeToString
	wrap := func(blockKey string, data []byte) string {
		return text(seal(sum(sum(make([]byte, 4), sum(salt, wide)), []byte(blockKey)), salt, data))
	}
	shared := `saltSize="16" blockSize="16" keyBits="256" hashSize="64" cipherAlgorithm="AES"
		cipherChaining="ChainingModeCBC" hashAlgorithm="SHA512" saltValue="` + text(salt) + `"`
	const layout = `<encryption><keyData %s/><keyEncryptors><keyEncryptor>
		<encryptedKey xmlns="http://schemas.microsoft.com/office/2006/keyEncryptor/password" spinCount="1" %[1]s
		encryptedVerifierHashInput="%s" encryptedVerifierHashValue="%s" encryptedKeyValue="%s"/>
		</keyEncryptor></keyEncryptors></encryption>`
	info := fmt.Sprintf(layout, shared,
		wrap("\xfe\xa7\xd2\x76\x3b\x4b\x9e\x79", verifier),
		wrap("\xd7\xaa\x0f\x6d\x30\x61\x34\x4e", sum(verifier)),
		wrap("\x14\x6e\x0b\xe7\xab\xac\xd0\xd6", secret))
	stream := binary.LittleEndian.AppendUint64(nil, uint64(len(plain)))
	for i, segment := range slices.Collect(slices.Chunk(plain, 4096)) {
		stream = append(stream, seal(secret, sum(salt, binary.LittleEndian.AppendUint32(nil, uint32(i))), segment)...)
	}
	return ole.Build(map[string][]byte{"EncryptionInfo": []byte("\x04\x00\x04\x00\x40\x00\x00\x00" + info), "EncryptedPackage": stream})
}

func TestEncryption(t *testing.T) {
	p := workbook()
	p["padding"] = string(make([]byte, 9000))
	plain := ziptest.Build(t, p)
	standard, err := excelize.Encrypt(plain, &excelize.Options{Password: "right"})
	if err != nil {
		t.Fatal(err)
	}
	decrypted, err := excelize.Decrypt(agile(t, plain, "right"), &excelize.Options{Password: "right"})
	if err != nil || !bytes.HasPrefix(decrypted, plain) {
		t.Fatalf("excelize does not accept the Agile fixture: %v", err)
	}
	unencrypted := readParts(t, ooxml.XLSX(), p)
	for _, c := range []struct {
		name                 string
		data                 []byte
		passwords            []string
		opens, needsPassword bool
	}{
		{name: "standard", data: standard, passwords: []string{"wrong", "right"}, opens: true, needsPassword: true},
		{name: "standard, wrong password", data: standard, passwords: []string{"wrong"}, needsPassword: true},
		{name: "agile", data: agile(t, plain, "right"), passwords: []string{"wrong", "right"}, opens: true, needsPassword: true},
		{name: "agile, wrong password", data: agile(t, plain, "right"), passwords: []string{"wrong"}, needsPassword: true},
		{name: "Excel's default password", data: agile(t, plain, "VelvetSweatshop"), opens: true},
		{name: "rights management", data: ole.Build(map[string][]byte{"EncryptedPackage": plain})},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := extracttest.Read(t, ooxml.Encrypted(), extracttest.Input(t, "file", c.data, c.passwords...))
			if got.Metadata.PasswordProtected != c.needsPassword {
				t.Errorf("PasswordProtected is %v", got.Metadata.PasswordProtected)
			}
			want := unencrypted.Metadata
			want.PasswordProtected = c.needsPassword
			if c.opens && (got.Text != unencrypted.Text || got.Metadata != want || got.Exception != "") {
				t.Errorf("got %+v", got)
			}
			if !c.opens && got.Exception != evidence.Encrypted {
				t.Errorf("the exception is %q", got.Exception)
			}
		})
	}
}

func FuzzEncrypted(f *testing.F) {
	extracttest.Fuzz(f, ooxml.Encrypted(), agile(f, ziptest.Build(f, document("")), "VelvetSweatshop"))
}
