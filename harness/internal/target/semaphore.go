package target

import "context"

// Semaphore has a fixed number of places. Make one with its capacity.
type Semaphore chan struct{}

// Acquire waits for a place. If it returns no error, the caller must call Release.
func (s Semaphore) Acquire(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		if ctx.Err() == nil {
			return nil
		}
		s.Release()
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Release gives a place back.
func (s Semaphore) Release() { <-s }
