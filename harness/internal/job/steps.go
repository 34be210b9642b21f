package job

import (
	"context"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// steps is a written program of package prog. The probe is sent it, so nothing is compiled.
type steps struct {
	definition config.Program
}

func (s steps) Case() results.Case { return s.definition.Case }

func (s steps) Prepare(_ context.Context, cell Cell) (wire.Job, *results.Finding, error) {
	request := cell.request(s.definition.Case)
	request.Steps = s.definition.Steps
	request.OwnProcess = needsOwnProcess(s.definition.Case)
	return request, nil, nil
}
