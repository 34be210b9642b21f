package process

// DriverCounter finds no counter.
func DriverCounter(string) int64 { return -1 }
