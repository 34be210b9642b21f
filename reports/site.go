package reports

import (
	"context"
	"errors"
	"fmt"

	"github.com/hipmatrix/hipmatrix/reports/internal/outdir"
	"github.com/hipmatrix/hipmatrix/reports/internal/site"
	"github.com/hipmatrix/hipmatrix/results"
)

// SiteParams says what a site shows and where it goes.
type SiteParams struct {
	// Dir is a new or empty directory, or one that WriteSite has filled before.
	Dir string
	// Matrix is what the site shows. Its CUDA cells stand beside each case as the reference.
	Matrix *results.Matrix
	// Evidence is what the gates rest on, if that is more than Matrix: a failure
	// on a release that the site leaves out must still close a gate.
	Evidence *results.Matrix
	// Reference, if set, holds the CUDA cells in place of Matrix, which spares joining the two.
	Reference *results.Matrix
}

// WriteSite writes a static site that needs no server. It replaces the files of
// an earlier site only once the new one is complete, and never removes others.
// Equal params give equal bytes.
func WriteSite(ctx context.Context, p SiteParams) error {
	if p.Dir == "" || p.Matrix == nil {
		return errors.New("a site needs a directory and a matrix")
	}
	if p.Evidence == nil {
		p.Evidence = p.Matrix
	}
	if p.Reference == nil {
		p.Reference = p.Matrix
	}
	generate := func(put outdir.Put) error { return site.Generate(p.Matrix, p.Evidence, p.Reference, put) }
	err := outdir.Replace(ctx, p.Dir, generate)
	if err != nil {
		return fmt.Errorf("writing the site: %w", err)
	}
	return nil
}
