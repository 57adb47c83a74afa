package manifest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"custody/shared/evidence"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

func withFooter(body, footer []byte) []byte {
	return slices.Concat([]byte("PAR1"), body, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte("PAR1"))
}

func TestAParquetFileCannotAskForMemory(t *testing.T) {
	marshal := func(value any) []byte {
		data, err := thrift.Marshal(new(thrift.CompactProtocol), value)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	onePage := func(levels []byte, edit func(*format.PageHeader, *[]byte)) []byte {
		plain := append(binary.LittleEndian.AppendUint32(nil, uint32(len(levels))), levels...)
		page, _ := parquet.Snappy.Encode(nil, plain)
		header := format.PageHeader{UncompressedPageSize: int32(len(plain)), CompressedPageSize: int32(len(page))}
		header.DataPageHeader.Valid, header.DataPageHeader.V = true, format.DataPageHeader{NumValues: 1, DefinitionLevelEncoding: format.RLE}
		edit(&header, &page)
		chunk := append(marshal(&header), page...)
		return withFooter(chunk, marshal(&format.FileMetaData{RowGroups: []format.RowGroup{{Columns: []format.ColumnChunk{{
			MetaData: format.ColumnMetaData{Codec: format.Snappy, DataPageOffset: 4, TotalCompressedSize: int64(len(chunk))},
		}}}}}))
	}
	huge, oneNull, asIs := binary.AppendUvarint(nil, 1<<31-2), []byte{2, 0}, func(*format.PageHeader, *[]byte) {}
	if sound := onePage(oneNull, asIs); vetParquet(bytes.NewReader(sound), int64(len(sound))) != nil {
		t.Fatal("a sound page is refused")
	}
	for name, file := range map[string][]byte{
		"a list":          withFooter(nil, append([]byte{0x29, 0xfc}, huge...)),
		"a string":        withFooter(nil, append([]byte{0x68}, huge...)),
		"nesting":         withFooter(nil, bytes.Repeat([]byte{0x1c}, 1<<16)),
		"a page":          onePage(oneNull, func(h *format.PageHeader, _ *[]byte) { h.CompressedPageSize = 1 << 30 }),
		"a decoded page":  onePage(oneNull, func(h *format.PageHeader, _ *[]byte) { h.UncompressedPageSize = 1 << 30 }),
		"a Snappy block":  onePage(oneNull, func(_ *format.PageHeader, page *[]byte) { copy(*page, huge) }),
		"a page's values": onePage(oneNull, func(h *format.PageHeader, _ *[]byte) { h.DataPageHeader.V.NumValues = 1 << 30 }),
		"a run of nulls":  onePage(append(slices.Clone(huge), 0), asIs),
	} {
		var got error
		for _, got = range ReadParquet(bytes.NewReader(file), int64(len(file)), ItemColumns(evidence.Format)) {
		}
		if !errors.Is(got, errLength) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
