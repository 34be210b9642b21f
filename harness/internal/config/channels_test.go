package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestErrorsInAddressesAndChecksums(t *testing.T) {
	const rocm = "format = 1\n[[rocm]]\nrelease = '7.2'\n"
	for text, want := range map[string]string{
		rocm + "archive = 'https://mirror.invalid/a.tgz'":     ":4: an archive that is downloaded needs its checksum",
		rocm + "archive = 'a.tgz'\nsha256 = 'abc'":            ":5: sha256 must be 64 hexadecimal digits",
		rocm + "path = 'a'\nsha256 = 'abc'":                   ":5: sha256 goes only with archive",
		rocm + "apt = 'ftp://mirror.invalid/7.2'":             `:4: apt: "ftp://mirror.invalid/7.2" is neither a path nor`,
		"format = 1\n[channels]\nnightlu = 'a'":               `:3: unknown key "nightlu" (did you mean "nightly"?)`,
		"format = 1\n[apt]\nfingerprint = '9386B48A1A693C5C'": ":3: fingerprint must be the key's whole fingerprint",
		"format = 1\n[apt]\nsuites = ['../jammy']":            ":3: suites must name the repository's suites",
	} {
		if _, err := load(t, text); !strings.Contains(fmt.Sprint(err), FileName+want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestChecksumAsPeopleCopyIt(t *testing.T) {
	want := strings.Repeat("ab", 32)
	for _, typed := range []string{want, strings.ToUpper(want), "sha256:" + want, " " + want + " "} {
		c, err := load(t, fmt.Sprintf("format = 1\n[[rocm]]\nrelease = '7.2'\narchive = 'a.tgz'\nsha256 = %q", typed))
		if err != nil || c.Runtimes[0].SHA256 != want || c.Runtimes[0].Build != "amd" {
			t.Errorf("%q: %v", typed, err)
		}
	}
}
