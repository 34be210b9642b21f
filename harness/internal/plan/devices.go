package plan

import (
	"fmt"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/target/virtual"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// GiveDevices gives each cell that many identical GPUs; 0 leaves what matrix.toml says.
// It notes the number in the configuration too, from which batch jobs plan again.
func (p Plan) GiveDevices(c *config.Config, count int) error {
	if count == 0 {
		return nil
	}
	if count < 0 || count > virtualgpu.MaxDevices {
		return fmt.Errorf("--devices %d: give a number from 1 to %d", count, virtualgpu.MaxDevices)
	}
	for i, cell := range p.Cells {
		gpu, isVirtual := cell.Target.(virtual.Target)
		if !isVirtual {
			if count > 1 {
				return fmt.Errorf("--devices %d: a cell on %s has one GPU; only a virtual one, such as "+
					"--gpu virtual:gfx90a, can have more", count, cell.Target.Describe().Name)
			}
			continue
		}
		gpu.Spec.Devices = count
		p.Cells[i].Target = gpu
		c.Virtual[gpu.Spec.String()] = gpu.Spec
	}
	return nil
}
