package export

import (
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/rocm/headers"
	"github.com/hipmatrix/hipmatrix/results"
)

func TestNamesInHeadersTravelWholeOrNotAtAll(t *testing.T) {
	for name, travels := range map[string]bool{"hipMemoryTypeHost": true, "PATCHED_BY_ZELDA": false} {
		packed := headers.Names{"hipSuccess": headers.Enumerator, name: headers.Macro}.Pack()
		store := results.Store{Dir: t.TempDir()}
		cell := results.CellRecord{Cell: gfx90a, Inventory: results.Inventory{Declared: packed}}
		write(t, store, results.Header{ID: "j", Run: "r", Host: "zelda"}, results.Record{Cell: &cell})
		_, received, _ := send(t, Params{Store: store})
		if got := received.Cells[0].Declared; travels && got != packed || !travels && got != "" {
			t.Errorf("a list with %s arrived as %q", name, got)
		}
	}
}
