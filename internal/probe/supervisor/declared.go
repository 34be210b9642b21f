package supervisor

import (
	"os"

	"github.com/hipmatrix/hipmatrix/internal/rocm/headers"
)

// declared returns the packed names in the runtime's headers, or nothing if it comes without headers.
func (c *cell) declared() (string, error) {
	if c.tree.Include() == "" {
		return "", nil
	}
	names, err := headers.Read(os.DirFS(c.tree.Include()))
	return names.Pack(), err
}
