package check

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"

	"custody/shared/evidence"
	"custody/shared/internal/disksort"
	"custody/shared/internal/filesys"
	"custody/shared/internal/sidecar"
	"custody/shared/meter"
	"custody/shared/proof/census"
)

// A Production counts what a production's folder holds.
type Production struct {
	Files int64
	// Natives counts those that fit their lines. Unchanged counts those of them whose line
	// the earlier proof had already, and Changed those to which it gave another commitment.
	Natives, Unchanged, Changed int64
	// FirstChanged has the first of the Changed.
	FirstChanged []census.File
	// Documents counts them by disposition, and other placeholders under the empty one.
	Documents map[census.Disposition]int64
	// Elsewhere counts the lines that say produced or redacted, and have no document here.
	Elsewhere int64
}

// checkProduction sets the signed list of files against the folder. Both go into one sorter,
// where a listed file has its digest as its value, and one found on disk has none.
func (c *checker) checkProduction(ctx context.Context, p *proofFolder) error {
	c.result.Production = &Production{Documents: map[census.Disposition]int64{}}
	paths := disksort.New(c.Scratch)
	defer paths.Close()
	if err := c.readFileList(ctx, p, paths); err != nil || c.ProofOnly {
		return err
	}
	if p.top == "" {
		c.problem("this is the proof of the production %s, which should be around it, with the proof in a folder named %s",
			p.header.Volume, census.Folder)
		return nil
	}
	// Only names that are found in the folder are ever opened, never one from the list.
	top := os.DirFS(p.top)
	if err := c.walk(top, paths); err != nil {
		return err
	}
	step := meter.Start(ctx, "Hashing the production", "files", 0)
	defer step.End()
	var file servedFile
	for pair, err := range paths.Sorted() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if string(pair.Key) != file.path {
			c.checkFile(top, file)
			step.Add()
			file = servedFile{path: string(pair.Key)}
		}
		switch {
		case len(pair.Value) == 0:
			file.present = true
		case file.digest != "":
			c.problem("%s: it is listed twice", file.path)
		default:
			file.digest = evidence.Digest(pair.Value)
		}
	}
	c.checkFile(top, file)
	return nil
}

func (c *checker) readFileList(ctx context.Context, p *proofFolder, paths *disksort.Sorter) error {
	counts := c.result.Production
	var previous census.File
	return c.eachLine(ctx, p, census.FilesFile, p.header.Files, func(number int64, text []byte) error {
		var file census.File
		if census.Decode(text, &file) != nil || !isWellFormed(&file) {
			c.problem("%s%s, line %d: it does not describe a file", p.label, census.FilesFile, number)
			return nil
		}
		if role := census.RoleAt(file.Path); role == "" || file.Role != role {
			c.problem("%s: it is listed with the role %.40q, which no file of that folder and type can have", file.Path, file.Role)
		}
		if c.File != nil {
			if err := c.File(file); err != nil {
				return err
			}
		}
		counts.Files++
		if err := paths.Add([]byte(file.Path), []byte(file.SHA256)); err != nil || file.Role == census.LoadFileRole {
			return err
		}
		if file.BegBates != previous.BegBates {
			counts.Documents[file.Disposition]++
		} else if file.Token != previous.Token || file.Disposition != previous.Disposition {
			c.problem("%s: the files of %s are said to be of two different items", file.Path, file.BegBates)
		}
		previous = file
		if hasPage(&file, c.Bates) && (c.traced == nil || file.Native != nil) {
			c.traced = &file
		}
		return c.addFact(file.Token, fileFact, text)
	})
}

func isWellFormed(file *census.File) bool {
	if file.Path == "" || file.SHA256 == "" || (file.Role == census.NativeRole) != (file.Native != nil) {
		return false
	}
	switch file.Disposition {
	case census.Produced:
	case census.Redacted, census.Withheld, "":
		if file.Native != nil {
			return false
		}
	default:
		return false
	}
	if file.Role == census.LoadFileRole {
		return *file == census.File{Path: file.Path, SHA256: file.SHA256, Role: file.Role}
	}
	return file.Token.Valid() && file.BegBates != ""
}

func (c *checker) walk(top fs.FS, paths *disksort.Sorter) error {
	return fs.WalkDir(top, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			c.problem("%s: it cannot be read: %v", name, err)
		case entry.IsDir() && name == census.Folder:
			return fs.SkipDir
		case filesys.Type(entry).IsRegular():
			return paths.Add([]byte(name), nil)
		case !entry.IsDir():
			c.problem("%s: it is a link or a device, and a production holds only plain files", name)
		}
		return nil
	})
}

// A servedFile is a path that is listed, or present, or both.
type servedFile struct {
	path string
	// digest is empty if the file is not listed.
	digest  evidence.Digest
	present bool
}

func (c *checker) checkFile(top fs.FS, file servedFile) {
	switch {
	case file.path == "":
	case !file.present:
		c.problem("%s: it is missing", file.path)
	case file.digest == "" && sidecar.Is(file.path):
		c.result.Sidecars.Add(file.path)
	case file.digest == "":
		c.problem("%s: it was added, and is not in the signed list of files", file.path)
	default:
		got, err := sumFile(top, file.path)
		if err != nil {
			c.problem("%s: it cannot be read: %v", file.path, err)
		} else if got != file.digest {
			c.problem("%s: it was altered or swapped: its SHA-256 is %s, and the signed list has %s", file.path, got, file.digest)
		}
	}
}

func sumFile(top fs.FS, name string) (evidence.Digest, error) {
	file, err := top.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return evidence.DigestOf(sum), err
}

// checkFileClaim sets a served file against the line of its item.
func (c *checker) checkFileClaim(t *tally, file *census.File) {
	switch {
	case t.line.Token == "":
		c.problem("%s: it is said to come from %s, which has no line", file.Path, t.token)
	case file.Disposition != "" && file.Disposition != t.line.Disposition:
		c.problem("%s: it went out as %s, and its line %s says %s", file.Path, file.Disposition, t.token, t.line.Disposition)
	case file.Native == nil:
	case file.Native.Commitment(t.token, file.SHA256) != t.line.Commitment:
		c.problem("%s: it was swapped: the native of %s does not have the digest that its line commits to", file.Path, file.BegBates)
	default:
		c.result.Production.addNative(t, file)
		t.revealed.Native = file.SHA256
	}
	t.served = t.served || file.Disposition == census.Produced || file.Disposition == census.Redacted
}

// addNative takes a native that fits its line. The producer wrote both, so only an
// earlier proof can show that neither has been changed.
func (p *Production) addNative(t *tally, file *census.File) {
	const named = 100
	p.Natives++
	switch {
	case t.earlier.Commitment == t.line.Commitment:
		p.Unchanged++
	case t.earlier.Token != "" && t.earlier.Disposition.Received():
		p.Changed++
		if p.Changed <= named {
			p.FirstChanged = append(p.FirstChanged, *file)
		}
	}
}
