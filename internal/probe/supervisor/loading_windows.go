package supervisor

import (
	"fmt"
	"os"
	"strings"
)

// arrangeLoading decides how a process finds the libraries that the runtime loads by name.
func (c *cell) arrangeLoading() error {
	for _, dir := range c.tree.Dirs {
		if strings.Contains(dir, ";") {
			return fmt.Errorf("the loader cannot search %s: move it to a path without ';'", dir)
		}
	}
	c.libraryPath = strings.Join(c.tree.Dirs, ";")
	return nil
}

// loaderVariables has none to give, because Windows searches PATH for libraries.
func (c *cell) loaderVariables() []string { return nil }

// systemVariables are those that every job needs on this system. dir is its home and its temporary folder.
// The user's PATH is left out, because it may lead to the libraries of another release.
func (c *cell) systemVariables(dir string) []string {
	root := os.Getenv("SystemRoot")
	variables := []string{"PATH=" + c.libraryPath + ";" + root + `\System32;` + root}
	for _, name := range []string{"USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"} {
		variables = append(variables, name+"="+dir)
	}
	for _, name := range []string{"SystemRoot", "SystemDrive", "windir", "ComSpec", "PATHEXT", "ProgramData"} {
		variables = append(variables, name+"="+os.Getenv(name))
	}
	return variables
}
