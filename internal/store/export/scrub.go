package export

import (
	"net/netip"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// removed stands where something private stood.
const removed = "[removed]"

const secretWords = `token|secret|passw(?:or)?d|passphrase|credential|authorization|cookie|(?:api|access|private|license)[_-]?key|_key\b|_pass\b|_pat\b`

var secretName = regexp.MustCompile(`(?i)` + secretWords)

// LocalWords returns the names of this machine and user, and the secrets in the environment.
func LocalWords() []string {
	var names []string
	if host, err := os.Hostname(); err == nil {
		names = append(names, host)
	}
	if account, err := user.Current(); err == nil {
		names = append(names, account.Username[strings.LastIndex(account.Username, `\`)+1:], account.Name, filepath.Base(account.HomeDir))
	}
	for _, name := range []string{
		"USER", "LOGNAME", "USERNAME", "SUDO_USER", "HOSTNAME", "COMPUTERNAME", "USERDOMAIN",
		"RUNNER_NAME", "SLURMD_NODENAME", "SLURM_SUBMIT_HOST",
	} {
		names = append(names, os.Getenv(name))
	}
	var words []string
	for _, name := range names {
		words = append(words, spellings(name)...)
	}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); secretName.MatchString(name) && len(value) >= shortestSecret {
			words = append(words, value)
		}
	}
	return words
}

// impersonal matches names that tell nothing about their bearer, and that results use in another sense.
var impersonal = regexp.MustCompile(`(?i)^(.?|root|user|runner|local|localhost|host|hosted|virtual|vm|debian|ubuntu|windows|wine|amd|hip|rocm|cuda|gpu|gfx[0-9a-f]+|[\d.]{1,6})$`)

// spellings gives a name with and without its domain, unless it is impersonal.
func spellings(name string) []string {
	short, _, _ := strings.Cut(name, ".")
	return slices.DeleteFunc([]string{name, short}, impersonal.MatchString)
}

// shortestSecret keeps values such as "1" and "true" from being hunted through every text.
const shortestSecret = 6

// scrubber removes from text the words that it knows to be private, and whatever looks private.
type scrubber struct {
	// asked holds the words that the user named, and known those that were found out.
	asked, known wordList
	// done holds short texts already scrubbed, as traces repeat them endlessly.
	done map[string]string
}

func newScrubber(asked, known []string) *scrubber {
	s := &scrubber{asked: wordList{unmistakable: 4}, known: wordList{unmistakable: 10}, done: map[string]string{}}
	s.asked.add(asked...)
	s.known.add(known...)
	return s
}

func (s *scrubber) learn(words ...string) {
	if s.known.add(words...) {
		clear(s.done)
	}
}

func (s *scrubber) learnName(name string) { s.learn(spellings(name)...) }

func (s *scrubber) learnSecret(value string) {
	if len(value) >= shortestSecret {
		s.learn(value)
	}
}

var homeFolder = regexp.MustCompile(`(?i)[/\\](?:home|users)[/\\]([^/\\]+)`)

// learnPath finds the name of a user of another machine.
func (s *scrubber) learnPath(path string) {
	if match := homeFolder.FindStringSubmatch(path); match != nil && !strings.Contains(path, "://") {
		s.learnName(match[1])
	}
}

// words removes the private words, and leaves what only looks private.
func (s *scrubber) words(text string) string { return s.known.remove(s.asked.remove(text)) }

func (s *scrubber) text(text string) string {
	const longest, most = 256, 100_000
	clean, found := s.done[text]
	if !found {
		clean = s.words(maskPatterns(text))
		if len(text) <= longest && len(s.done) < most {
			s.done[text] = clean
		}
	}
	return clean
}

func (s *scrubber) texts(texts []string) []string {
	var clean []string
	for _, text := range texts {
		clean = append(clean, s.text(text))
	}
	return clean
}

// mask removes what its pattern matches after the first group, unless harmless says otherwise.
type mask struct {
	pattern  *regexp.Regexp
	harmless func(string) bool
}

var (
	systemPath = regexp.MustCompile(`^/(opt/rocm[\d.-]*/(lib|include|bin)|usr/(lib|lib64|include)|lib|lib64|dev/(kfd|dri|null|zero)|sys/(class|module)|proc/self)(/[\w.+-]+)*:?$`)
	apiName    = regexp.MustCompile(`^(_Z|_*(hip|hsa|cuda|amd|HIP|HSA|CUDA)[A-Z_])\w+$|^0x[[:xdigit:]]{1,16}$`)
)

func isSystemPath(path string) bool {
	return systemPath.MatchString(path) || windowsSystemPath.MatchString(path)
}

func isNoAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err != nil || !strings.ContainsAny(text, "0123456789") // "dead::beef" could be C++
}

// isNoKey tells long words from keys, which mix letters with several digits.
func isNoKey(text string) bool {
	digits := 0
	for _, r := range text {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	return digits < 3 || digits == len(text) || apiName.MatchString(text)
}

var masks = slices.Concat(secretMasks, windowsMasks, placeMasks)

var secretMasks = []mask{
	{pattern: regexp.MustCompile(`(?s)()-----BEGIN [A-Z ]+-----.*?(?:-----END [A-Z ]+-----|$)`)},
	{pattern: regexp.MustCompile(`()\b[A-Za-z][A-Za-z0-9+]*://[^\s"'<>]+`)},
	{pattern: regexp.MustCompile(`(?i)((?:` + secretWords + `)[\w-]*["']?\s*[=:]\s*|--(?:` + secretWords + `)\s+|\bbearer\s+)(?:"[^"\n]*"|'[^'\n]*'|(?:(?:bearer|basic)\s+)?\S+)`)},
	{pattern: regexp.MustCompile(`(?i)(\b(?:host|hostname|user|username|logname|login)\s*=\s*)\S+`)},
	{pattern: regexp.MustCompile(`()\b(?:gh[pousr]_|github_pat_|gl[a-z]{2,4}-|hf_|sk-|xox[a-z]-|AKIA|ASIA|eyJ|GPU-)[\w.-]{12,}`)},
	{pattern: regexp.MustCompile(`()[\pL\d._+-]+@[\pL\d][\pL\d.-]*`)},
}

var placeMasks = []mask{
	// A path goes on after a space if a slash follows in the next word.
	{regexp.MustCompile(`(^|[^\w./\\\]-]|-[IL])(?:~[\w.-]*/|\.{0,2}/|[A-Za-z]:\\|\\\\)[\pL\d._][^\s"'<>(),;]*(?: [\pL\d][^\s"'<>(),;/\\]*[/\\][^\s"'<>(),;]*)*`), isSystemPath},
	{pattern: regexp.MustCompile(`()\b(?:[[:xdigit:]]{2}:){5}[[:xdigit:]]{2}\b`)},
	{regexp.MustCompile(`()\b(?:(?:\d{1,3}\.){3}\d{1,3}|[[:xdigit:]]{1,4}(?::[[:xdigit:]]{0,4}){2,7})\b`), isNoAddress},
	{pattern: regexp.MustCompile(`()\b(?:[A-Za-z0-9-]+\.)+(?:com|org|net|edu|gov|mil|io|ai|cloud|corp|internal|intranet|lan|local|localdomain|cluster|example)\b(?:\.[a-z]{2}\b)?`)},
	{pattern: regexp.MustCompile(`()\b(?:[a-z0-9-]+\.){2,}[a-z]{2}\b`)},
	{regexp.MustCompile(`()[\w+]{24,}={0,2}`), isNoKey},
}

// maskPatterns removes what looks like a key, an address, a host's name or a private path.
func maskPatterns(text string) string {
	for _, m := range masks {
		var clean strings.Builder
		copied := 0
		for _, at := range m.pattern.FindAllStringSubmatchIndex(text, -1) {
			if start, end := at[3], at[1]; m.harmless == nil || !m.harmless(text[start:end]) {
				clean.WriteString(text[copied:start] + removed)
				copied = end
			}
		}
		text = clean.String() + text[copied:]
	}
	return text
}
