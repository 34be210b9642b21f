package process

import "github.com/hipmatrix/hipmatrix/internal/probe/proc"

func runnableThreads() int { return proc.RunnableThreads() }
