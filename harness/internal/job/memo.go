package job

import "sync"

// memo makes each value once, however many goroutines ask for it.
type memo[Key comparable, Value any] struct {
	mu      sync.Mutex
	entries map[Key]*memoEntry[Value]
}

type memoEntry[Value any] struct {
	mu    sync.Mutex
	value *Value
}

// get returns the key's value. An error is not kept, since it may be one cell's fault alone.
func (m *memo[Key, Value]) get(key Key, produce func() (Value, error)) (Value, error) {
	entry := m.entry(key)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.value != nil {
		return *entry.value, nil
	}
	value, err := produce()
	if err == nil {
		entry.value = &value
	}
	return value, err
}

func (m *memo[Key, Value]) entry(key Key) *memoEntry[Value] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[Key]*memoEntry[Value]{}
	}
	if m.entries[key] == nil {
		m.entries[key] = &memoEntry[Value]{}
	}
	return m.entries[key]
}
