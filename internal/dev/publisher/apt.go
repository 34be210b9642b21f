package publisher

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/hipmatrix/hipmatrix/results"
)

// NewKey returns a fresh key for signing.
func NewKey(t testing.TB) *openpgp.Entity {
	t.Helper()
	key, err := openpgp.NewEntity("Test repository", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func (s *Site) publicKey() []byte {
	var text bytes.Buffer
	armored, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
	s.check(err)
	s.check(errors.Join(s.Signer.Serialize(armored), armored.Close()))
	return text.Bytes()
}

// packages are AMD's, with what they depend on. A file goes to the first whose pattern it matches.
var packages = []struct {
	name, depends string
	files         *regexp.Regexp
}{
	{"rocm-core", "", regexp.MustCompile(`^\.info/`)},
	{"rocblas", "hip-runtime-amd", regexp.MustCompile(`rocblas`)},
	{"hip-dev", "hip-runtime-amd, hsa-rocr-dev, perl (>= 5.0)", regexp.MustCompile(`^include/hip|^share/hip`)},
	{"hsa-rocr-dev", "hsa-rocr", regexp.MustCompile(`^include/`)},
	{"hipcc", "rocm-llvm, hip-dev", regexp.MustCompile(`^bin/hipcc`)},
	{"rocm-device-libs", "rocm-core", regexp.MustCompile(`^amdgcn/`)},
	{"rocm-llvm", "rocm-core, libstdc++-11-dev | libstdc++-12-dev", regexp.MustCompile(`^llvm/(bin|lib/(lib)?clang)`)},
	{"hip-runtime-amd", "hsa-rocr (>= 1.3), comgr, hipcc, rocm-llvm, rocm-core, libc6", regexp.MustCompile(`hip`)},
	{"hsa-rocr", "libdrm-amdgpu-amdgpu1 | libdrm-amdgpu1, libnuma1, rocm-core", regexp.MustCompile(`hsa`)},
	{"comgr", "libtinfo-dev, rocm-core", regexp.MustCompile(``)},
}

// PutRepository adds a signed apt repository with a build in the classic layout, and returns its URL.
func (s *Site) PutRepository(b Build, members []Member, suite string) string {
	s.t.Helper()
	release, err := results.ParseRelease(b.Release)
	s.check(err)
	folder := AptFolder + strings.TrimSuffix(b.Release, ".0")
	version := fmt.Sprintf("1.0.0.%d%02d%02d-1~22.04", release.Major, release.Minor, release.Patch)
	rest := append([]Member{{Name: ".info/version", Text: b.Release + "-1\n"}}, members...)
	var index bytes.Buffer
	for _, p := range packages {
		var own []Member
		own, rest = partition(rest, p.files)
		fields := fmt.Sprintf("Package: %s\nVersion: %s\nArchitecture: amd64\nDescription: %[1]s\n", p.name, version)
		if p.depends != "" {
			fields += "Depends: " + p.depends + "\n"
		}
		own = append([]Member{{Name: "./control", Text: fields}}, Below("./opt/rocm-"+b.Release, own)...)
		file := File{Rest: packed(s.t, b, p.name, own, writePackage)}
		name := fmt.Sprintf("pool/main/%c/%s/%[2]s_%s_amd64.deb", p.name[0], p.name, version)
		s.Put(folder+"/"+name, file)
		sum, size := file.Describe(s.t)
		fmt.Fprintf(&index, "%sFilename: %s\nSize: %d\nSHA256: %s\n\n", fields, name, size, sum)
	}
	s.putIndex(folder+"/dists/"+suite, suite, index.Bytes())
	return s.URL + folder
}

func partition(members []Member, pattern *regexp.Regexp) (matching, others []Member) {
	for _, m := range members {
		if pattern.MatchString(m.Name) {
			matching = append(matching, m)
		} else {
			others = append(others, m)
		}
	}
	return matching, others
}

// writePackage writes a .deb, whose control file is the first member.
func writePackage(w io.Writer, members []Member) error {
	var control, data bytes.Buffer
	err := errors.Join(WriteTarball(&control, members[:1]), WriteTarball(&data, members[1:]))
	parts := []struct {
		name    string
		content []byte
	}{{"debian-binary", []byte("2.0\n")}, {"control.tar.gz", control.Bytes()}, {"data.tar.gz", data.Bytes()}}
	archive := []byte("!<arch>\n")
	for _, part := range parts {
		archive = fmt.Appendf(archive, "%-16s%-12d%-6d%-6d%-8o%-10d`\n", part.name, 0, 0, 0, 0o644, len(part.content))
		archive = append(archive, part.content...)
		if len(archive)%2 == 1 {
			archive = append(archive, '\n')
		}
	}
	_, writeErr := w.Write(archive)
	return errors.Join(err, writeErr)
}

func (s *Site) putIndex(folder, suite string, index []byte) {
	var compressed, signed bytes.Buffer
	compressor := gzip.NewWriter(&compressed)
	_, err := compressor.Write(index)
	s.check(errors.Join(err, compressor.Close()))
	text, err := clearsign.Encode(&signed, s.Signer.PrivateKey, nil)
	s.check(err)
	fmt.Fprintf(text, "Origin: repo.radeon.com\nCodename: %s\nDate: %s\nArchitectures: amd64\nComponents: main\nSHA256:\n",
		suite, time.Now().UTC().Format(time.RFC1123))
	for name, content := range map[string][]byte{"Packages": index, "Packages.gz": compressed.Bytes()} {
		s.Put(folder+"/main/binary-amd64/"+name, File{Start: content})
		fmt.Fprintf(text, " %x %d main/binary-amd64/%s\n", sha256.Sum256(content), len(content), name)
	}
	s.check(text.Close())
	s.Put(folder+"/InRelease", File{Start: append(signed.Bytes(), '\n')})
}
