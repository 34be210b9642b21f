package documented

// Table lets the tests that need the suite and the gates, which import this package, see every row.
var Table = table
