package process

func runnableThreads() int { return 1 }
