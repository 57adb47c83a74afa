#!/bin/sh
# Makes the archive readers' fixtures with 7z, zip, tar, bzip2, xz and zstd.
# Salts differ on each run; the tests do not depend on them.
set -eu
extract=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
export TZ=UTC

lines() { for i in $(seq 0 39); do echo "Invoice $((i * i)) is overdue."; done; }
{ lines; head -c 40000 /dev/zero | tr '\0' -; lines; } >prose.txt # membertest.Prose
printf alpha >a.txt
printf bravo >b.txt
mkdir folder
: >folder/empty
ln -s a.txt link
truncate -s 65536 sparse
printf end >>sparse
touch -h -d '2020-03-04 05:06:08' ./* folder/empty

for method in Deflate64 BZip2 LZMA XZ PPMd; do 7z a -tzip -mx9 -mm=$method $method.zip prose.txt; done
for cipher in ZipCrypto AES128 AES256; do 7z a -tzip -mem=$cipher -psesame $cipher.zip a.txt prose.txt; done
zip -fz zip64.zip a.txt b.txt
zip -P sesame - a.txt | cat >streamed.zip

for method in LZMA LZMA2 Deflate64 PPMd BZip2 Copy; do 7z a -m0=$method $method.7z a.txt b.txt prose.txt; done
7z a -snl kinds.7z folder link
7z a -psesame data-locked.7z a.txt b.txt
7z a -psesame -m0=Copy stored-locked.7z a.txt b.txt
7z a -psesame -mhe header-locked.7z a.txt b.txt
7z a mixed.7z a.txt
7z a -psesame mixed.7z b.txt
7z a -pother mixed.7z prose.txt

tar --owner=0 --group=0 --numeric-owner -b1 -cSf sparse.tar sparse a.txt
tar --owner=0 --group=0 -b1 --format=v7 -cf v7.tar a.txt
bzip2 -k prose.txt
xz -0 --block-size=20000 -k prose.txt
xz --check=sha256 -k a.txt
xz --x86 --lzma2 -k b.txt
zstd prose.txt

for pair in zipfile:zip sevenzipfile:7z tarfile:tar compressed:bz2 compressed:xz compressed:zst; do
	cp ./*."${pair#*:}" "$extract/${pair%:*}/testdata/"
done
