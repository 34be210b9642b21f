package site

import "github.com/hipmatrix/hipmatrix/gates"

// document is a documented change as a page lists it.
type document struct {
	gates.DocumentedChange
	// Subject is the case, unless it is the one that the page is about.
	Subject string
	Sources []reference
}

func documentsOf(changes []gates.DocumentedChange, pageCase string) []document {
	var documents []document
	for _, change := range changes {
		subject := when(change.Case != pageCase, change.Case)
		documents = append(documents, document{change, subject, referencesIn(change.Source)})
	}
	return documents
}
