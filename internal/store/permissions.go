package store

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Permission bits of the files that derive from the data, before the umask.
const (
	ownerAccess fs.FileMode = 0o600
	groupAccess fs.FileMode = 0o060
	otherAccess fs.FileMode = 0o006

	readBits   fs.FileMode = 0o444
	searchBits fs.FileMode = 0o111
)

// DeriveFileMode returns the mode with which a new file in directory is no more readable than source. It is
// owner-only unless source is a regular file. The caller must have created directory, so that it has the group
// owner that its files will get.
func DeriveFileMode(source, directory string) fs.FileMode {
	sourceInfo, sourceErr := os.Stat(source)
	directoryInfo, directoryErr := os.Stat(directory)
	if sourceErr != nil || directoryErr != nil || !sourceInfo.Mode().IsRegular() {
		return ownerAccess
	}
	source, sourceErr = resolvePath(source)
	directory, directoryErr = resolvePath(directory)
	if sourceErr != nil || directoryErr != nil {
		return ownerAccess
	}
	mode := limitAccess(source, readBits, directoryInfo)
	// An ancestor of both paths protects the new file as it protects source.
	for parent := filepath.Dir(source); parent != filepath.Dir(parent) && !ContainsPath(parent, directory); parent = filepath.Dir(parent) {
		mode &= limitAccess(parent, searchBits, directoryInfo)
	}
	return mode
}

// limitAccess grants access to the classes of users that have requiredBits on path.
func limitAccess(path string, requiredBits fs.FileMode, destination fs.FileInfo) fs.FileMode {
	info, err := os.Stat(path)
	if err != nil || hasACL(path) { // with an ACL, the group bits are only a mask
		return ownerAccess
	}
	granted := info.Mode() & requiredBits
	switch group, other := granted&0o070 != 0, granted&0o007 != 0; {
	case group && other:
		return ownerAccess | groupAccess | otherAccess
	case group && hasSameGroup(info, destination):
		return ownerAccess | groupAccess
	}
	return ownerAccess
}

func resolvePath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// ContainsPath reports whether path is directory or lies below it. Both must be absolute.
func ContainsPath(directory, path string) bool {
	relative, err := filepath.Rel(directory, path)
	return err == nil && filepath.IsLocal(relative)
}

// InheritPermissions makes the files that this run writes no more readable than any of the data's sources.
// Without this call, or with a source of "", they are owner-only.
func (w *Work) InheritPermissions(source string, otherSources ...string) {
	w.fileMode = DeriveFileMode(source, w.stage())
	for _, other := range otherSources {
		w.fileMode &= DeriveFileMode(other, w.stage())
	}
}
