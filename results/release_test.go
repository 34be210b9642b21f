package results_test

import (
	"slices"
	"testing"

	"github.com/hipmatrix/hipmatrix/results"
)

func TestReleasesAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]results.Release{
		"7.2.4":      {Major: 7, Minor: 2, Patch: 4},
		" v7.2 ":     {Major: 7, Minor: 2, AnyPatch: true},
		"ROCm 7.10":  {Major: 7, Minor: 10, AnyPatch: true},
		"rocm-7.2.0": {Major: 7, Minor: 2},

		"10.1.0A20260823": {Major: 10, Minor: 1, Stage: results.Nightly, Serial: 20260823},
		"10.1.0rc0":       {Major: 10, Minor: 1, Stage: results.Candidate},
	} {
		got, err := results.ParseRelease(text)
		check(t, err)
		equal(t, want, got)
	}
	for _, text := range []string{"", "7", "7,2", "7.2.x", "7.2.53211", "-7.2", "10.1a20260823", "10.1.0a20261323", "10.1.0rc"} {
		_, err := results.ParseRelease(text)
		wantError(t, err, "is not a ROCm release")
	}
}

func TestReleasesSortAsNumbers(t *testing.T) {
	releases := []string{"10.0.0", "7.14.0", "", "7.2.10", "7.2.4"}
	slices.SortFunc(releases, results.CompareReleases)
	equal(t, []string{"", "7.2.4", "7.2.10", "7.14.0", "10.0.0"}, releases)
}

func TestPrereleasesSortBeforeTheirRelease(t *testing.T) {
	want := []string{
		"10.0.1", "10.1.0.dev0", "10.1.0a20260823", "10.1.0a20260901", "10.1.0rc2", "10.1.0rc10", "10.1.0", "10.2.0a20260902",
	}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, results.CompareReleases)
	equal(t, want, got)

	series, _ := results.ParseRelease("10.1")
	nightly, _ := results.ParseRelease("10.1.0a20260823")
	equal(t, false, series.Covers(nightly))
	equal(t, true, series.Covers(nightly.Final()))
}

func FuzzParseRelease(f *testing.F) {
	for _, text := range []string{"7.2", "rocm-7.2.0", "v10.01.3", "7.", "10.1.0a20260823", "10.1.0rc2"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		release, err := results.ParseRelease(text)
		if err != nil {
			return
		}
		again, err := results.ParseRelease(release.String())
		if err != nil || release.Compare(again) != 0 || !release.Covers(again) {
			t.Fatalf("%q gives %v, which gives %v, %v", text, release, again, err)
		}
	})
}
