package ad1

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"encoding/binary"
	"hash"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zlib"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/disk/internal/volume"
	"custody/shared/internal/bufpool"
)

// An itemHeader is followed by the item's name, in UTF-8.
type itemHeader struct {
	Sibling, Child, Metadata, Data address
	Size                           uint64
	Type, NameLength               uint32
}

const folderType = 5

// A propertyHeader is followed by the property's text.
type propertyHeader struct {
	Next                  address
	Category, Key, Length uint32
}

// The keys of the properties that are used.
const keyAccessed, keyCreated, keyModified, keyMD5, keySHA1 = 7, 8, 9, 0x5001, 0x5002

var errItem error = &evidence.Fault{Code: evidence.Corrupt, Detail: "Its record in the image is damaged."}

// text reads what follows a header at an address.
func (r *reader) text(at address, header any, length uint32) (string, error) {
	const longest = 64 << 10
	if length > longest {
		return "", errItem
	}
	p := make([]byte, length)
	_, err := volume.Read(r.image, p, at.offset()+int64(binary.Size(header)))
	return string(p), err
}

// walk reports an item, its later siblings, and all below them.
func (r *reader) walk(at address, folder string, depth int) error {
	const longestPath = 128 << 10
	for at != 0 {
		var item itemHeader
		var name string
		err := volume.Decode(r.image, at.offset(), &item)
		if err == nil {
			name, err = r.text(at, item, item.NameLength)
		}
		if err != nil || r.seen[at] || depth > volume.MaxDepth || len(folder) > longestPath {
			r.note(evidence.Corrupt.Faultf("The image's list of files is damaged or cut short, in the folder %.300q.", "/"+folder))
			return nil
		}
		r.seen[at] = true
		if item.Type != folderType {
			if err := r.report(at, &item, folder+name); err != nil {
				return err
			}
		}
		// A file's children are its named streams and the like.
		if err := r.walk(item.Child, folder+name+"/", depth+1); err != nil {
			return err
		}
		at = item.Sibling
	}
	return nil
}

// properties returns the texts of the keys that are used. With a Fault, it has those before the damage.
func (r *reader) properties(at address) (map[uint32]string, error) {
	const most = 4096
	found := map[uint32]string{}
	for count := 0; at != 0; count++ {
		var header propertyHeader
		err := volume.Decode(r.image, at.offset(), &header)
		if err != nil || count == most {
			return found, cmp.Or(err, errItem)
		}
		switch header.Key {
		case keyAccessed, keyCreated, keyModified, keyMD5, keySHA1:
			text, err := r.text(at, header, header.Length)
			if err != nil {
				return found, err
			}
			found[header.Key] = text
		}
		at = header.Next
	}
	return found, nil
}

func parseTime(text string) time.Time {
	// A fraction of a second is accepted too. A time that cannot be read is unknown.
	t, _ := time.Parse("20060102T150405", text)
	return t
}

func (r *reader) report(at address, item *itemHeader, path string) error {
	// Deflate cannot do better.
	const bestRatio = 1100
	properties, damage := r.properties(item.Metadata)
	child := extract.Child{
		Locator: strconv.FormatInt(at.offset(), 10), Path: path,
		Created: parseTime(properties[keyCreated]), Modified: parseTime(properties[keyModified]), Accessed: parseTime(properties[keyAccessed]),
	}
	if item.Size/bestRatio <= uint64(r.image.Size()) {
		child.Size = int64(item.Size)
	}
	r.files++
	return r.out.Child(child, func(w io.Writer) error {
		md5Sum, sha1Sum := md5.New(), sha1.New()
		if err := r.writeData(io.MultiWriter(w, md5Sum, sha1Sum), item); err != nil {
			return err
		}
		return cmp.Or(damage, compare("MD5", md5Sum, properties[keyMD5]), compare("SHA-1", sha1Sum, properties[keySHA1]))
	})
}

func compare(algorithm string, sum hash.Hash, stored string) error {
	found := evidence.DigestOf(sum)
	if stored == "" || strings.EqualFold(stored, string(found)) {
		return nil
	}
	return evidence.Corrupt.Faultf("It has the %s %s, and the imager stored %.64q.", algorithm, found, stored)
}

// writeData reads a count of chunks, and one address more than that. Between each two addresses is a zlib stream.
func (r *reader) writeData(w io.Writer, item *itemHeader) error {
	const addressSize, chunksBetweenReports = 8, 1024
	if item.Size == 0 {
		return nil
	}
	var count uint64
	if err := volume.Decode(r.image, item.Data.offset(), &count); err != nil || item.Data == 0 {
		return cmp.Or(err, errItem)
	}
	left := item.Size
	for i := uint64(0); i < count && left > 0; i++ {
		var bounds [2]address
		if err := volume.Decode(r.image, item.Data.offset()+int64(i+1)*addressSize, &bounds); err != nil {
			return err
		}
		n, err := r.writeChunk(w, bounds[0].offset(), bounds[1].offset(), int(min(left, uint64(r.ChunkSize))))
		if err != nil {
			return err
		}
		left -= uint64(n)
		if i%chunksBetweenReports == chunksBetweenReports-1 {
			r.in.Progress()
		}
	}
	if left > 0 {
		return evidence.Corrupt.Faultf("It has %d bytes, and the image declares %d.", item.Size-left, item.Size)
	}
	return nil
}

// writeChunk writes a chunk of at most size bytes, once it has matched its checksum.
func (r *reader) writeChunk(w io.Writer, start, end int64, size int) (int, error) {
	if end <= start || end-start > 2*int64(r.ChunkSize)+1024 {
		return 0, errItem
	}
	packed := bufpool.Get(int(end - start))[:end-start]
	defer bufpool.Put(packed)
	if _, err := volume.Read(r.image, packed, start); err != nil {
		return 0, err
	}
	buffer := bufpool.Get(size + bytes.MinRead + 1)
	defer bufpool.Put(buffer)
	data := bytes.NewBuffer(buffer[:0])
	err := r.beginInflating(packed)
	if err == nil {
		_, err = data.ReadFrom(io.LimitReader(r.inflater, int64(size)+1))
	}
	if err != nil || data.Len() == 0 || data.Len() > size {
		return 0, evidence.Corrupt.Faultf("Its data is in a damaged chunk of the image.")
	}
	return w.Write(data.Bytes())
}

func (r *reader) beginInflating(packed []byte) error {
	if r.inflater != nil {
		return r.inflater.(zlib.Resetter).Reset(bytes.NewReader(packed), nil)
	}
	inflater, err := zlib.NewReader(bytes.NewReader(packed))
	if err == nil {
		r.inflater = inflater
	}
	return err
}
