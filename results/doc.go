// Package results is the record of what was measured.
//
// A [Store] is a folder of append-only journals, one for each process that
// measured. A [Writer] appends to one; [ReadJournal] reads one back. Everything
// else is a pure function of the journals: [Store.Load] folds them into a
// [Matrix], which holds the newest [Result] for each case and [Cell], and the
// changes that led there.
//
// A journal carries the definitions of its cases, so reading one needs neither
// the cases nor a HIP runtime. docs/formats.md describes the files.
package results
