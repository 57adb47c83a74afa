package disk_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/disk"
	"custody/shared/extract/disk/disktest"
	"custody/shared/testkit/extracttest"
)

func TestVolumesGiveWhatTheSleuthKitGives(t *testing.T) {
	tree := disktest.Tree(t, documents())
	for name, build := range map[string]func(t *testing.T) string{
		"FAT12": func(t *testing.T) string {
			return disktest.FAT(t, mebibyte, tree, "-F", "12", "-s", "1", "-n", "LABEL")
		},
		"FAT16": func(t *testing.T) string { return disktest.FAT(t, 4*mebibyte, tree, "-F", "16", "-s", "1") },
		"FAT32": func(t *testing.T) string { return disktest.FAT(t, 34*mebibyte, tree, "-F", "32", "-s", "1") },
		"NTFS":  func(t *testing.T) string { return disktest.NTFS(t, 3*mebibyte, tree) },
		"NTFS with clusters smaller than its records": func(t *testing.T) string { return disktest.NTFS(t, 3*mebibyte, tree, "-c", "512") },
	} {
		t.Run(name, func(t *testing.T) {
			volume := build(t)
			got := readRaw(t, disktest.Read(t, volume))
			expectFiles(t, got, digests{}.add("", sleuthKit(t, volume, "0")))
			expectFiles(t, got, digests{}.add("", documents()))
			if modified := child(t, got, "Board papers/scan.bin").Modified; !modified.Equal(disktest.Modified()) {
				t.Errorf("a file was modified at %v", modified)
			}
			if got.Metadata.TimeZoneAssumed != (name[0] == 'F') {
				t.Errorf("TimeZoneAssumed is %v", got.Metadata.TimeZoneAssumed)
			}
		})
	}
}

func TestPartitionedImagesGiveWhatTheSleuthKitGives(t *testing.T) {
	small := map[string][]byte{"folder/a.txt": []byte("alpha"), "b.bin": noise(2, 70_000)}
	fat := disktest.FAT(t, mebibyte, disktest.Tree(t, small))
	ntfs := disktest.NTFS(t, 2*mebibyte, disktest.Tree(t, small))
	const data, reserved = "EBD0A0A2-B9E5-4433-87C0-68B6B72699C7", "E3C9E316-0B5C-4DB8-817D-F92DF00215AE"
	for _, c := range []struct {
		name, label string
		partitions  []disktest.Partition
		numbers     []int
	}{
		{
			name: "MBR with logical partitions and a wrong type", label: "dos", numbers: []int{1, 5, 6},
			partitions: []disktest.Partition{{Type: "7", Volume: ntfs}, {Type: "5"}, {Type: "83", Volume: fat}, {Type: "7", Volume: ntfs}},
		},
		{
			name: "GPT as Windows makes it", label: "gpt", numbers: []int{1, 3},
			partitions: []disktest.Partition{
				{Type: "uefi", Volume: fat}, {Type: reserved, Volume: disktest.Blank(t, 64<<10)}, {Type: data, Volume: ntfs},
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			raw := disktest.Disk(t, c.label, c.partitions...)
			segments := disktest.E01(t, raw, "-c", "fast")
			image := filepath.Join(disktest.Tree(t, segments), "disk.E01")
			want := digests{}
			numbers := c.numbers
			listing := string(disktest.Run(t, "", "mmls", "-a", image))
			for _, match := range regexp.MustCompile(`(?m)^\d+:\s+\S+\s+0*(\d+)\s+\d+\s+(\d+)`).FindAllStringSubmatch(listing, -1) {
				if match[2] != "0000000128" {
					want.add(fmt.Sprintf("partition %d/", numbers[0]), sleuthKit(t, image, match[1]))
					numbers = numbers[1:]
				}
			}
			if len(want) != len(small)*len(c.numbers) {
				t.Fatalf("The Sleuth Kit found %v in\n%s", want, listing)
			}
			expectFiles(t, readRaw(t, disktest.Read(t, raw)), want)
			expectFiles(t, readE01(t, "disk.E01", segments), want)
		})
	}
}

func TestNTFSStreamsAndLinks(t *testing.T) {
	tree := disktest.Tree(t, map[string][]byte{"report.txt": []byte("the report"), "other/keep": {}})
	must(t, os.Link(filepath.Join(tree, "report.txt"), filepath.Join(tree, "other/second name.txt")))
	volume := disktest.NTFS(t, 3*mebibyte, tree)
	copyToNTFS(t, volume, "report.txt", noise(3, 20_000), "-N", "hidden")
	// So many streams do not fit one record, and need an attribute list.
	copyToNTFS(t, volume, "crowded", []byte("main"))
	for i := range 8 {
		copyToNTFS(t, volume, "crowded", noise(byte(i), 2000), "-N", fmt.Sprintf("%060d", i))
	}
	got := readRaw(t, disktest.Read(t, volume))
	expectFiles(t, got, digests{}.add("", sleuthKit(t, volume, "0")))
	if len(got.Children) != 14 || !bytes.Equal(child(t, got, "other/second name.txt:hidden").Data, noise(3, 20_000)) {
		t.Errorf("the files are %q", got.ChildPaths())
	}

	must(t, os.Symlink("report.txt", filepath.Join(tree, "link")))
	if link := child(t, readRaw(t, disktest.Read(t, disktest.NTFS(t, 2*mebibyte, tree))), "link"); link.Exception != evidence.NotAFile {
		t.Errorf("a symbolic link is %q", link.Exception)
	}
}

// mixed has a unit of each kind when NTFS compresses it: compressed, stored whole, and a hole.
func mixed() []byte {
	var prose []byte
	for i := range 9000 {
		prose = fmt.Appendf(prose, "line %d. ", i*i)
	}
	return slices.Concat(prose, noise(4, 140_000), make([]byte, 200_000), []byte("the end"))
}

func TestNTFSCompressedAndSparseFiles(t *testing.T) {
	compressed := disktest.NTFS(t, 3*mebibyte, "", "--enable-compression")
	copyToNTFS(t, compressed, "mixed", mixed())
	if bytes.Contains(disktest.Read(t, compressed), mixed()[:4096]) {
		t.Fatal("the file was not compressed")
	}
	expectFiles(t, readRaw(t, disktest.Read(t, compressed)), digests{}.add("", map[string][]byte{"mixed": mixed()}))

	sparse := disktest.NTFS(t, 3*mebibyte, "")
	copyToNTFS(t, sparse, "grown", noise(5, 10_000))
	const firstFile = "64"
	disktest.Run(t, "", "ntfstruncate", sparse, firstFile, "5000000")
	want := append(noise(5, 10_000), make([]byte, 4_990_000)...)
	expectFiles(t, readRaw(t, disktest.Read(t, sparse)), digests{}.add("", map[string][]byte{"grown": want}))
}

func TestDeletedFilesAreNotReadAndFragmentsAreJoined(t *testing.T) {
	files := map[string][]byte{"a.bin": noise(1, 5000), "b.bin": noise(2, 5000), "c.bin": noise(3, 5000), "d is deleted.bin": noise(4, 5000)}
	volume := disktest.FAT(t, mebibyte, disktest.Tree(t, files))
	disktest.Run(t, "", "mdel", "-i", volume, "::b.bin")
	disktest.Run(t, "", "mcopy", "-i", volume, disktest.Write(t, noise(5, 30_000)), "::e.bin")
	disktest.Run(t, "", "mdel", "-i", volume, "::d is deleted.bin")
	data := disktest.Read(t, volume)
	if bytes.Contains(data, noise(5, 30_000)) {
		t.Fatal("the file is in one piece")
	}
	want := map[string][]byte{"a.bin": noise(1, 5000), "c.bin": noise(3, 5000), "e.bin": noise(5, 30_000)}
	expectFiles(t, readRaw(t, data), digests{}.add("", want))
}

func TestDamageToFAT(t *testing.T) {
	files := map[string][]byte{"A.BIN": noise(1, 3000), "FOLDER/B.TXT": []byte("bravo")}
	sound := disktest.Read(t, disktest.FAT(t, 4*mebibyte, disktest.Tree(t, files), "-F", "16", "-s", "1", "-R", "1", "-a"))
	// The table follows the boot sector, and A.BIN has its clusters 2 to 7.
	withLink := func(cluster int, next uint16) []byte {
		data := slices.Clone(sound)
		binary.LittleEndian.PutUint16(data[512+2*cluster:], next)
		return data
	}
	for name, data := range map[string][]byte{
		"a chain that loops": withLink(4, 2), "a chain that ends early": withLink(4, 0xffff), "a chain into free space": withLink(4, 0),
	} {
		t.Run(name, func(t *testing.T) {
			got := readRaw(t, data)
			a := child(t, got, "A.BIN")
			if a.Exception != evidence.Corrupt || !bytes.HasPrefix(a.Data, noise(1, 1536)) || len(wholeFiles(got)) != 1 {
				t.Errorf("the file is %q with %d bytes, beside %v", a.Exception, len(a.Data), wholeFiles(got))
			}
		})
	}
	t.Run("a folder with no cluster", func(t *testing.T) {
		const firstClusterAt = 26
		data := slices.Clone(sound)
		clear(data[bytes.Index(data, []byte("FOLDER     "))+firstClusterAt:][:2])
		expectFault(t, readRaw(t, data), evidence.Partial, `The folder "/FOLDER/" could not be read`)
	})
	t.Run("cut short", func(t *testing.T) {
		expectFault(t, readRaw(t, sound[:mebibyte]), evidence.Partial, "The image has 1048576 bytes, and its volumes need 4194304.")
	})
}

// recordOf returns the record of the MFT that has a name in it.
func recordOf(t *testing.T, volume []byte, name string) []byte {
	var wide []byte
	for _, c := range []byte(name) {
		wide = append(wide, c, 0)
	}
	for record := range slices.Chunk(volume, 1024) {
		const nameAt = 0xda // After the standard information, in the first name.
		if bytes.HasPrefix(record, []byte("FILE")) && bytes.Contains(record[:nameAt+64], wide) {
			return record
		}
	}
	t.Fatalf("no record has the name %q", name)
	return nil
}

// attributeOf returns what follows the start of a record's first attribute of a type.
func attributeOf(record []byte, typeCode uint32) []byte {
	rest := record[binary.LittleEndian.Uint16(record[20:]):]
	for binary.LittleEndian.Uint32(rest) != typeCode {
		rest = rest[binary.LittleEndian.Uint32(rest[4:]):]
	}
	return rest
}

func TestDamageToNTFS(t *testing.T) {
	files := map[string][]byte{"alpha": noise(1, 9000), "folder/bravo": []byte("bravo")}
	sound := disktest.Read(t, disktest.NTFS(t, 2*mebibyte, disktest.Tree(t, files)))
	const flagsAt, attributeFlagsAt, typeData = 22, 12, 0x80
	for _, c := range []struct {
		name, record string
		edit         func(record []byte)
		exception    evidence.Exception
		children     map[string]evidence.Exception
	}{
		{
			name: "a torn record", record: "alpha", edit: func(record []byte) { record[511]++ },
			exception: evidence.Partial, children: map[string]evidence.Exception{"folder/bravo": ""},
		},
		{
			name: "a wiped folder", record: "folder", edit: func(record []byte) { clear(record) },
			exception: evidence.Partial, children: map[string]evidence.Exception{"alpha": "", "$OrphanFiles/bravo": ""},
		},
		{
			name: "a deleted file", record: "alpha", edit: func(record []byte) { record[flagsAt] = 0 },
			children: map[string]evidence.Exception{"folder/bravo": ""},
		},
		{
			name: "the table's own record, which has a mirror", record: "$MFT", edit: func(record []byte) { clear(record) },
			children: map[string]evidence.Exception{"alpha": "", "folder/bravo": ""},
		},
		{
			name: "EFS", record: "alpha", edit: func(record []byte) { attributeOf(record, typeData)[attributeFlagsAt+1] = 0x40 },
			children: map[string]evidence.Exception{"alpha": evidence.Encrypted, "folder/bravo": ""},
		},
		{
			name: "WOF", record: "alpha", edit: reparse(0x80000017),
			children: map[string]evidence.Exception{"alpha": evidence.Unsupported, "folder/bravo": ""},
		},
		{
			name: "a synced cloud file", record: "alpha", edit: reparse(0x9000601a),
			children: map[string]evidence.Exception{"alpha": "", "folder/bravo": ""},
		},
		{
			name: "a cloud placeholder", record: "alpha",
			edit: func(record []byte) {
				reparse(0x9000601a)(record)
				data := attributeOf(record, typeData)
				copy(data[binary.LittleEndian.Uint16(data[32:]):], "\x01\x03\x00") // A hole of three clusters.
			},
			children: map[string]evidence.Exception{"alpha": evidence.Unreadable, "folder/bravo": ""},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			data := slices.Clone(sound)
			c.edit(recordOf(t, data, c.record))
			got := readRaw(t, data)
			if got.Exception != c.exception || len(got.Children) != len(c.children) {
				t.Errorf("the image is %q (%s), with %q", got.Exception, got.Detail, got.ChildPaths())
			}
			for path, want := range c.children {
				if found := child(t, got, path).Exception; found != want {
					t.Errorf("%s is %q, want %q", path, found, want)
				}
			}
		})
	}
}

// reparse turns a record's security descriptor into a reparse point with that tag.
func reparse(tag uint32) func(record []byte) {
	return func(record []byte) {
		const typeSecurity, typeReparsePoint, valueOffsetAt = 0x50, 0xc0, 20
		attribute := attributeOf(record, typeSecurity)
		attribute[0] = typeReparsePoint
		binary.LittleEndian.PutUint32(attribute[binary.LittleEndian.Uint16(attribute[valueOffsetAt:]):], tag)
	}
}

// marked returns a blank volume with a signature in it.
func marked(offset int, signature string) []byte {
	data := make([]byte, 128<<10)
	copy(data[offset:], signature)
	return data
}

func TestAVolumeThatCannotBeReadIsNamed(t *testing.T) {
	fat := disktest.FAT(t, mebibyte, disktest.Tree(t, map[string][]byte{"a.txt": []byte("alpha")}))
	for _, c := range []struct {
		name      string
		volume    []byte
		exception evidence.Exception
	}{
		{name: "BitLocker", volume: marked(3, "-FVE-FS-"), exception: evidence.Encrypted},
		{name: "exFAT", volume: marked(3, "EXFAT   "), exception: evidence.Unsupported},
		{name: "APFS", volume: marked(32, "NXSB"), exception: evidence.Unsupported},
		{name: "ext4", volume: marked(1080, "\x53\xef"), exception: evidence.Unsupported},
		{name: "no known file system", volume: noise(9, 128<<10), exception: evidence.Unsupported},
	} {
		t.Run(c.name, func(t *testing.T) {
			volume := disktest.Write(t, c.volume)
			expectFault(t, readE01(t, "disk.E01", disktest.E01(t, volume)), c.exception, c.name, "Ask the collector")

			beside := disktest.Disk(t, "dos", disktest.Partition{Type: "b", Volume: fat}, disktest.Partition{Type: "7", Volume: volume})
			got := readRaw(t, disktest.Read(t, beside))
			expectFault(t, got, evidence.Partial, "Partition 2", c.name, "Ask the collector")
			if child(t, got, "partition 2").Exception != c.exception || len(wholeFiles(got)) != 1 {
				t.Errorf("the children are %+v", got.Children)
			}
		})
	}
}

func TestAFormatThatCannotBeReadIsNamed(t *testing.T) {
	for name, data := range map[string][]byte{
		"L01": marked(0, "LVF\x09\r\n\xff"), "Ex01": marked(0, "EVF2\r\n\x81"), "VMDK": marked(0, "KDMV\x01"), "VHDX": marked(0, "vhdxfile"),
		"NSF": marked(0, "\x1a\x00\x00\x04"), "ISO 9660": marked(32769, "CD001\x01"), "DMG": marked(128<<10-512, "koly"),
	} {
		got := extracttest.Read(t, disk.Unread(), extracttest.Input(t, "image.dmg", data))
		expectFault(t, got, evidence.Unsupported, name, "Ask the collector")
	}
	for _, text := range []string{"KDMV is a radio station", "vhdxfile is its signature", "conectix made it"} {
		if _, claimed := disk.Unread().Sniff(extracttest.Input(t, "note.txt", []byte(text))); claimed {
			t.Errorf("%q was taken for an image", text)
		}
	}
}

func TestADamagedGPT(t *testing.T) {
	fat := disktest.FAT(t, mebibyte, disktest.Tree(t, map[string][]byte{"a.txt": []byte("alpha")}))
	data := disktest.Read(t, disktest.Disk(t, "gpt", disktest.Partition{Type: "uefi", Volume: fat}))
	const firstEntryAt = 1024
	clear(data[firstEntryAt:][:128])
	expectFiles(t, readRaw(t, data), digests{"partition 1/a.txt": evidence.SumSHA256([]byte("alpha"))})
	clear(data[len(data)-512:])
	expectFault(t, readRaw(t, data), evidence.Corrupt, "Both copies of the disk's partition table")
}

func TestARawImageInPieces(t *testing.T) {
	whole := disktest.Read(t, disktest.FAT(t, mebibyte, disktest.Tree(t, documents())))
	pieces := map[string][]byte{"disk.001": whole[:200_000], "disk.002": whole[200_000:400_000], "disk.003": whole[400_000:]}
	in, folder := extracttest.InputAmong(t, "disk.001", pieces)
	expectFiles(t, extracttest.Read(t, disk.Raw(), in), digests{}.add("", documents()))
	if len(folder.Joined) != 2 {
		t.Errorf("it joined %q", folder.Joined)
	}
	delete(pieces, "disk.002")
	in, _ = extracttest.InputAmong(t, "disk.001", pieces)
	expectFault(t, extracttest.Read(t, disk.Raw(), in), evidence.Partial, `"disk.002" of this multi-volume set is absent`)
}
