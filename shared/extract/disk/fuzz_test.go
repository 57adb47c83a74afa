package disk_test

import (
	"slices"
	"testing"

	"custody/shared/extract/disk"
	"custody/shared/extract/disk/disktest"
	"custody/shared/testkit/extracttest"
)

func tinyFAT(f *testing.F) string {
	files := map[string][]byte{"a long name.txt": noise(1, 1500), "folder/B.TXT": []byte("bravo")}
	return disktest.FAT(f, 64<<10, disktest.Tree(f, files), "-s", "1", "-r", "16")
}

// fuzzSectors changes one of the wanted sectors of a volume at a time.
// The smallest volume is far larger than the inputs that a fuzzer does well with.
func fuzzSectors(f *testing.F, volume []byte, wanted func(offset int) bool) {
	const sector = 512
	var offsets []int
	for offset := 0; offset < len(volume); offset += sector {
		if wanted(offset) {
			offsets = append(offsets, offset)
			f.Add(uint16(len(offsets)-1), slices.Clone(volume[offset:][:sector]))
		}
	}
	f.Fuzz(func(t *testing.T, which uint16, content []byte) {
		changed := volume[offsets[int(which)%len(offsets)]:][:sector]
		defer copy(changed, slices.Clone(changed))
		copy(changed, content)
		extracttest.ReadIfClaimed(t, disk.Raw(), extracttest.Input(t, "disk.dd", volume))
	})
}

func notBlank(volume []byte, offset int) bool {
	return slices.ContainsFunc(volume[offset:][:512], func(c byte) bool { return c != 0 })
}

func FuzzFAT(f *testing.F) {
	volume := disktest.Read(f, tinyFAT(f))
	fuzzSectors(f, volume, func(offset int) bool { return notBlank(volume, offset) })
}

func FuzzNTFS(f *testing.F) {
	tree := disktest.Tree(f, map[string][]byte{"folder/small": []byte("resident")})
	path := disktest.NTFS(f, 2*mebibyte, tree, "--enable-compression")
	copyToNTFS(f, path, "packed", mixed()[:9000])
	for _, name := range []string{"1", "2", "3", "4"} {
		copyToNTFS(f, path, "packed", mixed()[:700], "-N", string(slices.Repeat([]byte(name), 100)))
	}
	volume := disktest.Read(f, path)
	fuzzSectors(f, volume, func(offset int) bool {
		const flagsAt, inUse = 22, 1
		record := volume[offset/1024*1024:]
		isRecord := string(record[:4]) == "FILE" && record[flagsAt]&inUse != 0
		startsCompressed := string(volume[offset+3:][:5]) == "line "
		return offset == 0 || startsCompressed || isRecord && notBlank(volume, offset)
	})
}

func FuzzMBR(f *testing.F) {
	fat := disktest.Partition{Type: "1", Volume: tinyFAT(f)}
	media := disktest.Read(f, disktest.Disk(f, "dos", fat, disktest.Partition{Type: "5"}, fat, fat))
	fuzzSectors(f, media, func(offset int) bool { return string(media[offset+510:][:2]) == "\x55\xaa" })
}

func FuzzGPT(f *testing.F) {
	media := disktest.Read(f, disktest.Disk(f, "gpt", disktest.Partition{Type: "uefi", Volume: tinyFAT(f)}))
	fuzzSectors(f, media, func(offset int) bool { return offset <= 1024 })
}

func FuzzE01(f *testing.F) {
	volume := tinyFAT(f)
	image := disktest.E01(f, volume, "-c", "best", "-d", "sha1", "-b", "16")["disk.E01"]
	extracttest.Fuzz(f, disk.E01(), image, withUnreadSector(image, 9), disktest.E01(f, volume, "-c", "best", "-f", "smart")["disk.s01"])
}
