package wire

// SurveyCase is the id of the job that lists a runtime's GPUs in an Inventory event, without using any.
// Windows tells a GPU's arch in no other way.
const SurveyCase = "survey"

// GPU is one device of a survey.
type GPU struct {
	Arch       string `json:"arch"`
	Product    string `json:"product"`
	PCI        string `json:"pci"` // such as "03:00.0"
	Integrated bool   `json:"integrated,omitempty"`
}
