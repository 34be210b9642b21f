package job

import (
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
	"github.com/hipmatrix/hipmatrix/results"
)

// aboutProcess matches the words by which a claim speaks of a process's start, its environment or its end.
var aboutProcess = lazyregexp.New(`(?i)\b(exit(s|ing)?|start-up|environment|initiali[sz]\w+|first (HIP )?call|a first|` +
	`fork\w*|hipInit|hipDeviceReset)\b`)

// needsOwnProcess reports whether a shortcut would skip or change a part of what the case is about.
func needsOwnProcess(definition results.Case) bool {
	return aboutProcess().MatchString(definition.Claim)
}
