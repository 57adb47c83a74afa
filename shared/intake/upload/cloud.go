//go:build darwin || windows

package upload

import (
	"errors"
	"os"

	"custody/shared/internal/filesys"
)

// checkDownloaded refuses a placeholder, since to read it would download it and so change the source.
func checkDownloaded(path string) error {
	info, err := os.Lstat(path)
	if err == nil && filesys.InCloud(info) {
		return errors.New("it is only in the cloud; have OneDrive or iCloud keep it on this device, and upload the folder again")
	}
	return nil
}
