package gpusample

import (
	_ "embed"
	"strings"
)

//go:embed VERSION
var versionFile string

// Version is the release, such as "0.1.0". The R and Python packages require a binary of their own release.
var Version = strings.TrimSpace(versionFile)
