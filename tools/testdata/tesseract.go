// This stands in for tesseract.exe under Wine. Like the real one it needs a temporary
// file for each picture, and the one word that it finds is that file's folder.
package main

import (
	"fmt"
	"io"
	"log"
	"os"
)

func main() {
	switch os.Args[1] {
	case "--version":
		fmt.Print("tesseract 0\r\n")
	case "--list-langs":
		fmt.Print("List of available languages (1):\r\neng\r\n")
	default:
		file, err := os.CreateTemp("", "page")
		if err == nil {
			_, err = io.Copy(file, os.Stdin)
		}
		if err != nil {
			log.Fatal(err)
		}
		file.Close()
		os.Remove(file.Name())
		fmt.Print("level\tpage_num\r\n", "3\t1\t1\t1\t0\t0\t0\t0\t400\t40\t-1\t\r\n", "4\t1\t1\t1\t1\t0\t0\t0\t400\t40\t-1\t\r\n")
		fmt.Printf("5\t1\t1\t1\t1\t1\t0\t0\t400\t40\t96\tTemporary=%s\r\n", os.TempDir())
	}
}
