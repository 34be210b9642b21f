package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/condition"
	"github.com/hipmatrix/hipmatrix/gates/internal/source"
)

// anyPatch stands for the patch of a release that was named without one.
const anyPatch = -1

// mistake is a constant that is not in its variable's encoding.
type mistake struct {
	why   string
	meant condition.Triple // the ROCm release that the author had in mind
}

// encodings checks each comparison's constant against its variable's encoding.
func (a *auditor) encodings(site *source.Site) []Finding {
	var messages []string
	edits := map[*condition.Node]condition.Edit{}
	for _, leaf := range site.Root.Leaves(condition.Compare) {
		c := leaf.Comparison
		message, fix := "", ""
		if c.Variable.Encoding == condition.Third && !c.Variable.ROCm && c.Subject != "" && c.Constant[0] > 0 && c.Constant[0] < 100 {
			message = c.Subject + " is a build number such as 43484, and not the release's patch, which is ROCM_VERSION_PATCH in rocm_version.h"
			fix = leaf.Spell("ROCM_VERSION_PATCH", c.Operator, c.Constant...)
		} else if m, wrong := a.diagnose(c, site.Remarks); wrong {
			var caveat string
			fix, caveat = a.respell(leaf, m.meant)
			message = m.why + caveat
		}
		if message != "" {
			messages = append(messages, "in `"+leaf.Text+"`, "+message)
		}
		if fix != "" {
			edits[leaf] = condition.Edit{Text: fix}
		}
	}
	if len(messages) == 0 {
		return nil
	}
	finding := Finding{Kind: WrongEncoding, Message: strings.Join(messages, "; ")}
	if len(edits) > 0 {
		finding.Replacement = site.Root.Rewrite(edits)
	}
	return []Finding{finding}
}

// decode reads a number in the encoding that its size suggests.
func decode(n int64) (condition.Triple, condition.Encoding) {
	switch {
	case n < 100:
		return condition.Triple{n, 0, anyPatch}, condition.Major
	case n < 10_000:
		return condition.Triple{n / 100, n % 100, anyPatch}, condition.Short
	case n < 1_000_000:
		return condition.Triple{n / 10_000, n / 100 % 100, n % 100}, condition.Wide
	}
	for n < 10_000_000 {
		n *= 10
	}
	for n >= 200_000_000 {
		n /= 10
	}
	return condition.Triple{n / 10_000_000, n / 100_000 % 100, n % 100_000}, condition.Long
}

var formulas = map[condition.Encoding]string{
	condition.Long:  "major × 10000000 + minor × 100000 + build number",
	condition.Boost: "major × 10000000 + minor × 100000",
	condition.Wide:  "major × 10000 + minor × 100 + patch",
	condition.Short: "major × 100 + minor",

	condition.Major:  "the major number alone",
	condition.Dotted: "a version with dots",
	condition.Tuple:  "a tuple of the version's parts",
}

func (a *auditor) diagnose(c *condition.Comparison, remarks string) (mistake, bool) {
	encoding, n := c.Variable.Encoding, c.Constant[0]
	var named condition.Triple
	copy(named[:], c.Constant)
	switch {
	case c.Subject == "", n <= 0, encoding == condition.Minor, encoding == condition.Third:
		return mistake{}, false
	case encoding == condition.Text:
		named[2] = anyPatch
		return mistake{"versions are compared as text, where 7.14 is less than 7.2", named}, true
	case encoding == condition.Long && n >= 100 && n <= 403:
		return mistake{}, false // HIP up to 4.2 was numbered so
	case encoding < condition.Major || n >= 100:
		var written condition.Encoding
		named, written = decode(n)
		fits := written == encoding || written == condition.Long && encoding == condition.Boost
		if !fits || written == condition.Long && (n < 10_000_000 || n >= 200_000_000) {
			if patch, isPatch := a.patchIn(named, remarks); isPatch && written == condition.Long {
				named[2] = patch
			} else if named[2] == 0 || named[2] >= 100 {
				named[2] = anyPatch
			}
			return mistake{fmt.Sprintf("%d is not in the encoding of %s, which is %s", n, c.Subject, formulas[encoding]), named}, true
		}
		if dotted := (condition.Triple{n / 100, n / 10 % 10, n % 10}); encoding == condition.Short && dotted != (condition.Triple{named[0], 0, 0}) && strings.Contains(remarks, releaseName(dotted)) {
			return mistake{fmt.Sprintf("%d means HIP %d.%d, and not the %s of the comment", n, named[0], named[1], releaseName(dotted)), dotted}, true
		}
	}
	if c.Variable.ROCm {
		return mistake{}, false
	}
	if patch, isPatch := a.patchIn(named, remarks); isPatch && encoding == condition.Long {
		meant := condition.Triple{named[0], named[1], patch}
		if m, wrong := a.diagnoseHIP(c, meant); wrong && m.meant != meant {
			return m, true
		}
		return mistake{patchAsBuild(named[2], meant), meant}, true
	}
	return a.diagnoseHIP(c, named)
}

// patchIn reads a build number that is one digit and then zeros, as in 60410000, as the patch number of a release.
// With four zeros it could be a round bound below or above the real build numbers, so the release must then exist.
func (a *auditor) patchIn(version condition.Triple, remarks string) (patch int64, isPatch bool) {
	patch = version[2]
	for patch >= 10 && patch%10 == 0 {
		patch /= 10
	}
	if patch < 1 || patch > 9 {
		return 0, false
	}
	exists := slices.ContainsFunc(a.releases, func(r release) bool {
		return r.least.ROCm[0] == version[0] && r.least.ROCm[1] == version[1] && r.least.ROCm[2] >= patch
	})
	named := strings.Contains(remarks, releaseName(condition.Triple{version[0], version[1], patch}))
	return patch, version[2] < 10_000 || exists || named
}

func patchAsBuild(written int64, meant condition.Triple) string {
	return fmt.Sprintf("%d stands where HIP has a build number such as 43484, so it does not mean ROCm %s",
		written, releaseName(meant))
}

// diagnoseHIP finds a ROCm release where a HIP version belongs.
func (a *auditor) diagnoseHIP(c *condition.Comparison, named condition.Triple) (mistake, bool) {
	hasSeries := func(version condition.Triple) bool { return version[0] == named[0] && version[1] == named[1] }
	released := slices.ContainsFunc(a.releases, func(r release) bool { return hasSeries(r.least.HIP) })
	series := condition.Triple{named[0], named[1], anyPatch}
	if i := slices.IndexFunc(a.releases, func(r release) bool { return hasSeries(r.least.ROCm) }); i >= 0 && !released {
		hip := a.releases[i].least.HIP
		return mistake{fmt.Sprintf("ROCm %d.%d has HIP %d.%d", named[0], named[1], hip[0], hip[1]), series}, true
	}
	switch hasBuild := hasBuild(c.Variable); {
	case named[2] > 0 && named[2] < 100 && hasBuild:
		return mistake{patchAsBuild(named[2], named), named}, true
	case named[2] > 0 && !hasBuild:
		return mistake{"the version has only HIP's major and minor, so it cannot tell ROCm " + releaseName(named), named}, true
	case named[2] == 0 && hasBuild && released && slices.Contains([]string{"==", "!=", "<="}, c.Operator):
		return mistake{fmt.Sprintf("the build number is left out, but every release of HIP %d.%d has one and so is greater", named[0], named[1]), series}, true
	}
	return mistake{}, false
}

func hasBuild(v condition.Variable) bool {
	return !v.ROCm && (v.Encoding == condition.Long || v.Encoding >= condition.Dotted && v.Parts == 3)
}

func releaseName(t condition.Triple) string { return fmt.Sprintf("%d.%d.%d", t[0], t[1], t[2]) }

// respell writes the comparison that was meant. The caveat, if any, continues the finding's message.
func (a *auditor) respell(leaf *condition.Node, meant condition.Triple) (text, caveat string) {
	c := leaf.Comparison
	variable, subject := c.Variable, c.Subject
	switch {
	case variable.Encoding == condition.Text:
		subject = `tuple(map(int, ` + subject + `.split(".")[:2]))`
	case variable.Encoding == condition.Major && variable.Family == "HIP_VERSION":
		subject, variable.Encoding = "HIP_VERSION", condition.Long
	case variable.Encoding == condition.Major:
		return "", ", so compare the whole version"
	case !variable.ROCm && meant[2] > 0 && variable.Encoding < condition.Major && !hasBuild(variable):
		subject, variable.Encoding = "HIP_VERSION", condition.Long
	}
	first, next, caveat := a.bounds(variable, meant)
	if first == next {
		return "", caveat
	}
	spell := func(operator string, version condition.Triple) string {
		if variable.Encoding < condition.Major {
			return leaf.Spell(subject, operator, variable.Number(condition.World{HIP: version, ROCm: version}))
		}
		if version[2] == 0 {
			return leaf.Spell(subject, operator, version[:2]...)
		}
		return leaf.Spell(subject, operator, version[:]...)
	}
	switch c.Operator {
	case "<", ">=":
		return spell(c.Operator, first), caveat
	case "<=":
		return spell("<", next), caveat
	case ">":
		return spell(">=", next), caveat
	case "==":
		return leaf.Both(spell(">=", first), spell("<", next)), caveat
	default:
		return leaf.Negated(leaf.Both(spell(">=", first), spell("<", next))), caveat
	}
}

// bounds returns the first value that the variable has on a release, and the
// first after those. They are equal if the release cannot be expressed.
func (a *auditor) bounds(variable condition.Variable, meant condition.Triple) (first, next condition.Triple, caveat string) {
	i := slices.IndexFunc(a.releases, func(r release) bool {
		return r.least.ROCm == meant || meant[2] == anyPatch && r.least.ROCm[0] == meant[0] && r.least.ROCm[1] == meant[1]
	})
	first = meant
	if !variable.ROCm && i >= 0 {
		first = a.releases[i].least.HIP
	}
	switch {
	case meant[2] == anyPatch:
		return condition.Triple{first[0], first[1]}, condition.Triple{first[0], first[1] + 1}, ""
	case variable.ROCm:
	case i < 0 || a.releases[i].BuildUnknown || !hasBuild(variable):
		return first, first, "; no HIP version is known to mark that release, so test ROCM_VERSION_PATCH from rocm_version.h"
	default:
		for _, r := range a.releases {
			if r.least.HIP == first && r.least.ROCm != meant && !r.BuildUnknown {
				caveat = fmt.Sprintf("; no HIP version tells it from %s, as only rocm_version.h can", r.ROCm)
			}
		}
	}
	return first, condition.Triple{first[0], first[1], first[2] + 1}, caveat
}
