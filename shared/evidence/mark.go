package evidence

// An UploadMark is stored before the first file of an upload, and again after its
// last. An uploader may have no access to the ledger, so this is how an upload that
// was interrupted comes to be on the record.
type UploadMark struct {
	// Source is the absolute path of what was uploaded.
	Source string `json:"source"`
	// Number counts the uploads of that source to the collection, from 1. One that
	// finishes also finishes those before it.
	Number   int64 `json:"number"`
	Finished bool  `json:"finished,omitempty"`
	// Custodian and HashList are the upload's flags, with which it can be repeated.
	Custodian string `json:"custodian,omitempty"`
	HashList  string `json:"hashlist,omitempty"`
	// ReplaceReason is the --reason of an upload with --replace.
	ReplaceReason string `json:"replace_reason,omitempty"`
}
