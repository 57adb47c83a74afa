// Package office holds the readers of word-processing, spreadsheet and presentation files, one to a folder.
// It has no code of its own. Its tests give all the readers the same documents, as another program wrote them.
package office
