package store

import "io/fs"

// Windows ignores the group and other bits of a mode: a new file inherits the ACL of its directory.

func hasSameGroup(_, _ fs.FileInfo) bool { return false }

func hasACL(string) bool { return true }
