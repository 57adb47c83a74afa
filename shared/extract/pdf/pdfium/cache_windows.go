package pdfium

import "io/fs"

// private relies on Windows giving each user a temporary directory of their own.
func private(info fs.FileInfo) bool { return info.IsDir() }
