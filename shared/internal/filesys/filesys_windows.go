package filesys

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

func windowsAttributes(info fs.FileInfo) (attributes uint32, onWindows bool) {
	data, ok := info.Sys().(*syscall.Win32FileAttributeData)
	if !ok {
		return 0, false
	}
	return data.FileAttributes, true
}

func dataless(fs.FileInfo) bool { return false }

// restrict replaces the inherited rights with full rights for the user, the system and
// administrators. What is made in a folder inherits those.
func restrict(path string, _ fs.FileMode) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return
	}
	rights := fmt.Sprintf("D:P(A;OICI;FA;;;%s)(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)", user.User.Sid)
	descriptor, err := windows.SecurityDescriptorFromString(rights)
	if err != nil {
		return
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return
	}
	const replace = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	_ = windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, replace, nil, nil, list, nil)
}

// Remote reports whether a folder is known to be on another machine.
func Remote(dir string) bool {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return false
	}
	root, err := windows.UTF16PtrFromString(filepath.VolumeName(dir) + `\`)
	return err == nil && windows.GetDriveType(root) == windows.DRIVE_REMOTE
}
