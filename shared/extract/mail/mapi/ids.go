package mapi

// An ID identifies a property. Each constant bears its name in [MS-OXPROPS],
// without "PidTag". An id from 0x8000 up means what the file's Names say.
type ID uint16

// Properties of a message.
const (
	Importance                   ID = 0x0017
	MessageClass                 ID = 0x001A
	Sensitivity                  ID = 0x0036
	Subject                      ID = 0x0037
	ClientSubmitTime             ID = 0x0039
	SentRepresentingSearchKey    ID = 0x003B
	SubjectPrefix                ID = 0x003D
	SentRepresentingEntryID      ID = 0x0041
	SentRepresentingName         ID = 0x0042
	StartDate                    ID = 0x0060
	EndDate                      ID = 0x0061
	SentRepresentingEmailAddress ID = 0x0065
	TransportMessageHeaders      ID = 0x007D
	SenderEntryID                ID = 0x0C19
	SenderName                   ID = 0x0C1A
	SenderSearchKey              ID = 0x0C1D
	SenderEmailAddress           ID = 0x0C1F
	DisplayBcc                   ID = 0x0E02
	DisplayCc                    ID = 0x0E03
	DisplayTo                    ID = 0x0E04
	MessageDeliveryTime          ID = 0x0E06
	MessageFlags                 ID = 0x0E07
	NormalizedSubject            ID = 0x0E1D
	Body                         ID = 0x1000
	ReportText                   ID = 0x1001
	RTFCompressed                ID = 0x1009
	HTML                         ID = 0x1013
	InternetMessageID            ID = 0x1035
	InternetReferences           ID = 0x1039
	InReplyToID                  ID = 0x1042
	ConversationTopic            ID = 0x0070
	ConversationIndex            ID = 0x0071
	CreationTime                 ID = 0x3007
	LastModificationTime         ID = 0x3008
	InternetCodepage             ID = 0x3FDE
	MessageLocaleID              ID = 0x3FF1
	MessageCodepage              ID = 0x3FFD
	SenderSMTPAddress            ID = 0x5D01
	SentRepresentingSMTPAddress  ID = 0x5D02
)

// Properties of a recipient or a folder.
const (
	RecipientType ID = 0x0C15
	EntryID       ID = 0x0FFF
	DisplayName   ID = 0x3001
	EmailAddress  ID = 0x3003
	SearchKey     ID = 0x300B
	ContentCount  ID = 0x3602
	SMTPAddress   ID = 0x39FE
)

// Values of RecipientType, [MS-OXOMSG] 2.2.3.1.
const (
	To  = 1
	Cc  = 2
	Bcc = 3
)

// Properties of an attachment. AttachData is both PidTagAttachDataBinary and
// PidTagAttachDataObject.
const (
	AttachData            ID = 0x3701
	AttachFilename        ID = 0x3704
	AttachMethod          ID = 0x3705
	AttachLongFilename    ID = 0x3707
	AttachPathname        ID = 0x3708
	AttachLongPathname    ID = 0x370D
	AttachMIMETag         ID = 0x370E
	AttachContentID       ID = 0x3712
	AttachContentLocation ID = 0x3713
	TextAttachmentCharset ID = 0x371B
)

// Values of AttachMethod, [MS-OXCMSG] 2.2.2.9.
const (
	ByValue            = 1
	ByReference        = 2
	ByReferenceResolve = 3
	ByReferenceOnly    = 4
	EmbeddedMessage    = 5
	Storage            = 6
	ByWebReference     = 7
)
