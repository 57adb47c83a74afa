#!/bin/sh
# Makes the TIFF files here with libtiff's tools. Each shows the pattern that
# picture_test.go knows: 72 by 40, dark where (x/8 + y/8) % 3 is 0.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
python3 - "$work" <<'PYTHON'
import sys
cells = [(x + y // 8) % 3 == 0 for y in range(40) for x in range(9)]
grey = bytes(0 if dark else 255 for dark in cells for _ in range(8))
for name, data in [("bits", b"P4 72 40\n" + bytes(255 * dark for dark in cells)), ("grey", b"P5 72 40 255\n" + grey),
                   ("rgb", b"P6 72 40 255\n" + bytes(v for v in grey for _ in range(3)))]:
    open(f"{sys.argv[1]}/{name}.pnm", "wb").write(data)
PYTHON
for name in bits grey rgb; do ppm2tiff "$work/$name.pnm" "$work/$name.tif"; done

tiffcp -c g3:1d "$work/bits.tif" group3.tif
tiffcp -c g3:2d:fill -f lsb2msb -r 16 "$work/bits.tif" group3-2d-reversed.tif
tiffcp -c g4 -B "$work/bits.tif" group4.tif
tiffcp -c g4 -8 "$work/bits.tif" big-group4.tif
tiffcp -c packbits -8 "$work/bits.tif" big-packbits.tif
tiffcp -c lzw:2 -8 -r 7 "$work/rgb.tif" big-lzw.tif
tiffcp -c zip -8 -t -w 32 -l 32 "$work/grey.tif" big-deflate-tiles.tif
tiffcp -c jpeg -r 16 "$work/rgb.tif" jpeg-ycbcr.tif
tiffcp -c jpeg:r -r 16 "$work/rgb.tif" jpeg-rgb.tif
tiffcp -c jpeg -t -w 32 -l 32 "$work/grey.tif" jpeg-tiles.tif

tiffcp -c g3 "$work/bits.tif" coarse.fax
tiffset -s 282 200 coarse.fax
tiffset -s 283 100 coarse.fax
