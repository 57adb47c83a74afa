package census

import (
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	// Unlike the older decoder it refuses a repeated key, by which a file could show
	// one value to a person and another to the verifier.
	strictjson "github.com/go-json-experiment/json"

	"custody/shared/evidence"
)

// Format is the version of a proof's files.
const Format = 1

// The files of a proof.
const (
	// Folder holds them in a production. A receipt or an opening has them at its top.
	Folder        = "proof"
	HeaderFile    = "proof.json"
	SignatureFile = "proof.sig"
	CensusFile    = "census.csv"
	// FilesFile is only in a production, and OpenedFile only in an opening.
	FilesFile  = "files.jsonl"
	OpenedFile = "opened.jsonl"
)

// Files lists every name that a proof may use, the signature first.
func Files() []string { return []string{SignatureFile, HeaderFile, CensusFile, FilesFile, OpenedFile} }

// A Type says what a proof holds besides its census.
type Type string

// The types.
const (
	ReceiptType    Type = "receipt"
	ProductionType Type = "production"
	OpeningType    Type = "opening"
)

// A Header is the content of HeaderFile. Its SHA-256 is what is signed and logged.
type Header struct {
	Format int    `json:"format"`
	Origin string `json:"origin"`
	Type   Type   `json:"type"`
	// Time is when the census was begun, by the producer's clock.
	Time time.Time `json:"time"`
	// Earlier holds the SHA-256 of each earlier header of the matter, oldest first.
	Earlier []evidence.Digest `json:"earlier"`
	// Log is the LogCommitment of the entries from which the census was made. Its salt is
	// random, so a header's digest confirms no guess at a proof that was never served.
	Log Hash `json:"log"`
	// Reconciliation is the state that `custody status` gave at that point.
	Reconciliation string `json:"reconciliation"`

	Lines  int64           `json:"lines"`
	Census evidence.Digest `json:"census_sha256"`
	// Volume and Files are set for a production, and Opened for an opening.
	Volume string          `json:"volume,omitempty"`
	Files  evidence.Digest `json:"files_sha256,omitempty"`
	Opened evidence.Digest `json:"opened_sha256,omitempty"`
}

// Number counts a matter's proofs from 1.
func (h *Header) Number() int { return len(h.Earlier) + 1 }

// Decode reads a header, or a line of FilesFile or OpenedFile.
func Decode(data []byte, into any) error {
	return strictjson.Unmarshal(data, into, strictjson.RejectUnknownMembers(true))
}

// A Signed is the text of SignatureFile.
type Signed struct {
	Format int
	Origin string
	Header evidence.Digest
}

// The first line differs from a checkpoint's and from an export's, so no signature by
// the matter's key can pass for one of another kind.
const signedTitle = "custody proof "

// Text returns what is signed.
func (s Signed) Text() string {
	return fmt.Sprintf("%s%d\n%s\n%s\n", signedTitle, s.Format, s.Origin, s.Header)
}

// ParseSigned reads the lines of a signed note. A later format may have other lines
// after the first, so for one of those only Format is set.
func ParseSigned(lines []string) (Signed, bool) {
	if len(lines) == 0 {
		return Signed{}, false
	}
	version, titled := strings.CutPrefix(lines[0], signedTitle)
	format, err := strconv.Atoi(version)
	switch {
	case !titled || err != nil || format < 1 || strconv.Itoa(format) != version:
		return Signed{}, false
	case format > Format:
		return Signed{Format: format}, true
	case len(lines) != 3:
		return Signed{}, false
	}
	return Signed{Format: format, Origin: lines[1], Header: evidence.Digest(lines[2])}, true
}

// The roles of a served file.
const (
	ImageRole    = "image"
	TextRole     = "text"
	NativeRole   = "native"
	LoadFileRole = "load_file"
)

// RoleAt returns the only role that a file at this path may have, or nothing if no file
// belongs there. Were the role the producer's to choose, a swapped native could be
// called an image, which nothing ties to the bytes that were received.
func RoleAt(name string) string {
	folder, _, nested := strings.Cut(name, "/")
	extension := path.Ext(name)
	switch {
	case !fs.ValidPath(name):
		return ""
	case !nested && (extension == ".dat" || extension == ".opt"):
		return LoadFileRole
	case !nested:
		return ""
	case folder == "NATIVES":
		return NativeRole
	case folder == "TEXT" && extension == ".txt":
		return TextRole
	case folder == "IMAGES" && (extension == ".pdf" || extension == ".tif" || extension == ".jpg"):
		return ImageRole
	}
	return ""
}

// A File is a line of FilesFile: one file of the production outside Folder.
type File struct {
	// Path has forward slashes.
	Path   string          `json:"path"`
	SHA256 evidence.Digest `json:"sha256"`
	Role   string          `json:"role"`
	// The rest describes the file's document, and is empty for a load file.
	BegBates string `json:"beg_bates,omitempty"`
	EndBates string `json:"end_bates,omitempty"`
	Token    Token  `json:"token,omitempty"`
	// Disposition is Produced, Redacted or Withheld. It is empty for any other placeholder.
	Disposition Disposition `json:"disposition,omitempty"`
	// Native is set for a file with NativeRole.
	Native *ContentOpening `json:"native,omitempty"`
}

// An Opened is a line of OpenedFile.
type Opened struct {
	Token Token `json:"token"`
	Opening
	// Earlier opens each other commitment that the line had in an earlier proof.
	Earlier []Opening `json:"earlier,omitempty"`
}
