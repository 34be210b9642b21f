package shortcut

import (
	"strings"
	"testing"
)

func TestTheVariableChoosesShortcuts(t *testing.T) {
	for setting, want := range map[string]Allowed{
		"": all, "ALL": all, "none": {}, "off": {}, "memo,": {Memo: true}, "fork, Overlap": {Fork: true, Overlap: true},
	} {
		t.Setenv(Variable, setting)
		if got, err := FromEnvironment(); got != want || err != nil {
			t.Errorf("%q allows %+v (%v), want %+v", setting, got, err, want)
		}
	}
	t.Setenv(Variable, "memo,frok")
	if _, err := FromEnvironment(); err == nil || !strings.Contains(err.Error(), Variable+`="memo,frok"`) {
		t.Errorf("a misspelt name gives %v", err)
	}
}
