package baseline

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// Latest is the name of the newest run.
const Latest = "latest"

// IsLatest reports whether a name stands for the newest run.
func IsLatest(name string) bool { return strings.EqualFold(strings.TrimSpace(name), Latest) }

// Runs are the runs of a store, oldest first.
type Runs struct {
	ids   []string
	hosts map[string][]string
	// Undated lists the runs that a wrong clock dated in the future, and that may be newer than the one called Latest.
	Undated []string
}

// ListRuns lists the runs of a store, of which there must be one.
func ListRuns(store results.Store) (Runs, error) {
	headers, err := store.Headers()
	if err == nil && len(headers) == 0 {
		err = fmt.Errorf("the store %s holds no run: measure with `hipmatrix run`", store.Dir)
	}
	if err != nil {
		return Runs{}, err
	}
	misdated, err := store.Misdated()
	runs := Runs{hosts: map[string][]string{}}
	started := map[string]time.Time{} // of the runs that have a journal with a true date
	for _, header := range headers {
		_, wrong := misdated[header.ID]
		_, dated := started[header.Run]
		if !dated && !wrong {
			started[header.Run] = header.Started
		}
		if !dated {
			// A journal with a true date moves its run from among the misdated ones, which come first.
			runs.ids = append(slices.DeleteFunc(runs.ids, func(id string) bool { return id == header.Run }), header.Run)
		}
		runs.hosts[header.Run] = append(runs.hosts[header.Run], header.Host)
	}
	latest, dated := started[runs.ids[len(runs.ids)-1]]
	for _, header := range headers {
		if _, known := started[header.Run]; dated && !known && misdated[header.ID].After(latest) {
			runs.Undated = append(runs.Undated, header.Run)
		}
	}
	runs.Undated = sorted(runs.Undated)
	return runs, err
}

// Find returns the run that each name stands for: its id, the beginning of it, or Latest.
func (r Runs) Find(names ...string) ([]string, error) {
	var ids []string
	for _, name := range names {
		id, err := r.find(name)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func (r Runs) find(name string) (string, error) {
	name = strings.TrimSpace(name)
	matches := slices.DeleteFunc(slices.Clone(r.ids), func(id string) bool { return name == "" || !strings.HasPrefix(id, name) })
	newest := func(ids []string) string { return strings.Join(ids[max(0, len(ids)-5):], ", ") }
	switch {
	case slices.Contains(r.ids, name):
		return name, nil
	case IsLatest(name):
		return r.ids[len(r.ids)-1], nil
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return "", fmt.Errorf("%d runs begin with %q; the newest are %s", len(matches), name, newest(matches))
	}
	return "", fmt.Errorf("no run is named %q%s; the newest are %s", name, text.Hint(name, append(slices.Clone(r.ids), Latest)), newest(r.ids))
}

// Until returns the runs up to and including id.
func (r Runs) Until(id string) []string { return r.ids[:slices.Index(r.ids, id)+1] }

// Previous returns the newest run before id that shares a host with it, or else the one just before it.
func (r Runs) Previous(id string) (string, error) {
	earlier := r.ids[:slices.Index(r.ids, id)]
	if len(earlier) == 0 {
		return "", fmt.Errorf("the store has no run before %s to compare it with", id)
	}
	for _, candidate := range slices.Backward(earlier) {
		if slices.ContainsFunc(r.hosts[candidate], func(host string) bool { return slices.Contains(r.hosts[id], host) }) {
			return candidate, nil
		}
	}
	return earlier[len(earlier)-1], nil
}
