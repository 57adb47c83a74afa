package folder_test

import (
	"path/filepath"
	"testing"

	"custody/shared/backend/store"
	"custody/shared/backend/store/folder"
	"custody/shared/backend/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.RunBlobs(t, func(t *testing.T) store.Blobs { return folder.Folder(filepath.Join(t.TempDir(), "new")) })
}

func TestAKeyCannotLeaveTheFolder(t *testing.T) {
	for _, key := range []string{"../outside", "/outside", "a/../../outside"} {
		if err := folder.Folder(t.TempDir()).Put(t.Context(), key, store.Bytes(nil)); err == nil {
			t.Errorf("%q was written", key)
		}
	}
}
