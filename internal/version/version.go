// Package version names the build.
package version

import "runtime/debug"

// release is set by scripts/package.
var release string

// String returns the release, else the version that Go derived from the clone, else "devel".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
