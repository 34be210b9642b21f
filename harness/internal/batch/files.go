package batch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hipmatrix/hipmatrix/internal/system/replace"
	"github.com/hipmatrix/hipmatrix/internal/text"
)

// format is the version of the state and order files.
const format = 1

// The files in a job's folder, which is also the store that the job writes.
const (
	orderFile    = "order.json"
	scriptFile   = "job.sh"
	logFile      = "log"
	baselineFile = "baseline.toml"
)

// ReadOrder reads the order in a job's folder.
func ReadOrder(dir string) (Order, error) {
	path := filepath.Join(dir, orderFile)
	stored, err := readFile[storedOrder](path)
	if err != nil {
		return Order{}, err
	}
	if len(stored.Cells) == 0 || len(stored.Config.Runtimes) == 0 {
		return Order{}, fmt.Errorf("%s names no cell", path)
	}
	order, err := stored.order()
	if err != nil {
		return Order{}, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return order, nil
}

// jobScript starts in the folder of the login node's command, if the node has it, so that `setup` lines do too.
const jobScript = `#!/bin/sh
cd %s 2>/dev/null
export HIPMATRIX_CACHE=%s
exec %s %s-job %s >>%s 2>&1
`

// writeJob fills a job's folder, and returns what the scheduler is to run.
func (r *run) writeJob(j *job, o Order) (Submission, error) {
	dir := r.jobDir(j)
	submission := Submission{
		Dir: dir, Script: filepath.Join(dir, scriptFile), Log: filepath.Join(dir, logFile), NeedsGPU: o.Physical(),
	}
	here, err := os.Getwd()
	if err != nil {
		return submission, err
	}
	if err := writeFile(filepath.Join(dir, orderFile), o.stored()); err != nil {
		return submission, err
	}
	_ = os.Remove(submission.Log) // An earlier attempt's errors would pass for this one's.
	if o.Baseline != nil {
		err = os.WriteFile(o.BaselineFile(dir), o.Baseline, 0o644)
	}
	script := fmt.Sprintf(jobScript, text.Quote(here), text.Quote(r.Cache),
		text.Quote(r.Command), r.terms.Key, text.Quote(dir), text.Quote(submission.Log))
	return submission, errors.Join(err, os.WriteFile(submission.Script, []byte(script), 0o644))
}

func readFile[T state | storedOrder](path string) (value T, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	var version struct{ Format int }
	if err := json.Unmarshal(content, &version); err == nil && version.Format != format {
		return value, fmt.Errorf("%s has format %d, and this hipmatrix reads %d", path, version.Format, format)
	}
	if err := json.Unmarshal(content, &value); err != nil {
		return value, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}

func writeFile[T state | storedOrder](path string, value T) error {
	return replace.File(path, func(w io.Writer) error { return text.WriteJSON(w, value) })
}
