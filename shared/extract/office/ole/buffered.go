package ole

import "io"

const pageSize = 16 << 10

// Buffered returns r behind a few cached pages, for a parser that makes many
// small reads. The result is not safe for concurrent use.
func Buffered(r *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(&pages{source: r}, 0, r.Size())
}

type pages struct {
	source *io.SectionReader
	slots  [8]struct {
		start int64
		data  Data
	}
}

func (c *pages) ReadAt(p []byte, offset int64) (total int, err error) {
	if len(p) >= pageSize {
		return c.source.ReadAt(p, offset)
	}
	for total < len(p) {
		slot := &c.slots[offset/pageSize%int64(len(c.slots))]
		start := offset - offset%pageSize
		if slot.data == nil || slot.start != start {
			if slot.data == nil {
				slot.data = make([]byte, min(pageSize, c.source.Size()))
			}
			n, _ := c.source.ReadAt(slot.data[:cap(slot.data)], start)
			slot.start = start
			slot.data = slot.data[:n]
		}
		n := copy(p[total:], slot.data.From(offset-start))
		if n == 0 {
			return total, io.EOF
		}
		total += n
		offset += int64(n)
	}
	return total, nil
}
