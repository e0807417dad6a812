package settings

// Items say what the catalog's properties are, and how lists use the catalog.
type Items struct {
	// Properties has the name of each property's type.
	Properties map[string]string `json:"properties"`
	// OnlyCatalog keeps items that the catalog lacks out of every list.
	OnlyCatalog bool `json:"only_catalog"`
	// Private names the properties that only admin keys and saved scenarios can see.
	Private []string `json:"private"`
	// Released names the time property that the newest items go by. If it is nil, they go by their first upload.
	Released *string `json:"released"`
}
