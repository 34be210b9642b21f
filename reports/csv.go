package reports

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

func writeCSV(w io.Writer, m *results.Matrix) error {
	out := csv.NewWriter(w)
	// A failed write shows in Error below.
	_ = out.Write([]string{
		"case", "rocm", "build", "hip_version", "gpu", "arch", "device", "driver", "outcome", "provisional", "call",
		"runtime", "variant", "reason", "observed", "expected", "stale", "time", "run",
		"rocr", "kfd", "model", "dissent", "os", "sha256",
	})
	newest := view.Newest(m)
	for i := range m.Results {
		r := &m.Results[i]
		record := []string{
			r.Case, r.ROCm, r.Build, strconv.Itoa(r.HIPVersion), r.GPU, r.Arch, string(r.Device), r.Driver,
			string(r.Outcome), strconv.FormatBool(r.Provisional), r.Call, string(r.Runtime), r.Variant,
			r.Reason, r.Observed, r.Expected, view.Stale(r, newest), r.Time.UTC().Format(time.RFC3339), r.Run,
			r.ROCr, r.KFD, r.Model, view.Dissent(r), r.OS.String(), r.SHA256,
		}
		for at, text := range record {
			record[at] = inert(text)
		}
		_ = out.Write(record)
	}
	out.Flush()
	return out.Error()
}

// inert keeps a spreadsheet from taking text for a formula.
func inert(field string) string {
	field = text.Line(field)
	if strings.IndexAny(field, "=+-@＝＋－＠") == 0 {
		return "'" + field
	}
	return field
}
