package apt

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"pault.ag/go/debian/control"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/internal/system/download"
)

// maxIndex bounds a key, a signed list, and a list of packages once it is unpacked. AMD's are below a megabyte.
const maxIndex = 64e6

// listedPackage is what is read of a package in a repository's list. Its fields stay text until they are used, so that
// a malformed package that no case needs does no harm.
type listedPackage struct {
	Package, Version, Depends string
	Filename, SHA256          string
	Size                      int
}

func below(repository, name string) string { return strings.TrimRight(repository, "/") + "/" + name }

// readIndex returns the packages of a repository, each with a checksum that the pinned key vouches for.
func readIndex(ctx context.Context, client download.Client, r config.Runtime) ([]listedPackage, error) {
	for _, suite := range r.AptSuites {
		dir := below(r.Apt, "dists/"+suite)
		file := download.File{Address: below(dir, "InRelease"), Limit: maxIndex}
		signed, err := client.Read(ctx, file)
		if errors.Is(err, download.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		keys, err := readKey(ctx, client, r.Signer)
		if err != nil {
			return nil, err
		}
		lists, err := verify(signed, keys, r.Signer.Fingerprint)
		if err != nil {
			return nil, file.Blame(err)
		}
		return readPackages(ctx, client, dir, lists)
	}
	return nil, fmt.Errorf("%s is no signed apt repository: it has no dists/SUITE/InRelease for any of the suites %s; "+
		"check the release's number, and `suites` under [apt] in matrix.toml",
		download.Shown(r.Apt), strings.Join(r.AptSuites, ", "))
}

// readKey returns the pinned key. Only its fingerprint is trusted, so a renewed copy of it needs no new hipmatrix.
func readKey(ctx context.Context, client download.Client, signer config.Signer) (openpgp.EntityList, error) {
	file := download.File{Address: signer.Key, Limit: maxIndex}
	content, err := client.Read(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("reading the repository's key, which is `key` under [apt] in matrix.toml: %w", err)
	}
	read := openpgp.ReadKeyRing
	if bytes.Contains(content, []byte("-----BEGIN PGP")) {
		read = openpgp.ReadArmoredKeyRing
	}
	keys, err := read(bytes.NewReader(bytes.TrimPrefix(content, []byte("\ufeff"))))
	if err != nil || len(keys) == 0 {
		return nil, file.Blame(errors.Join(download.Unexpected(content, "a usable OpenPGP key"), err))
	}
	var found []string
	for _, key := range keys {
		fingerprint := fmt.Sprintf("%X", key.PrimaryKey.Fingerprint)
		if fingerprint == signer.Fingerprint {
			return openpgp.EntityList{key}, nil
		}
		found = append(found, fingerprint)
	}
	return nil, file.Blame(fmt.Errorf("it is not the pinned key, so no signature can be checked: "+
		"its fingerprint is %.200s, and `fingerprint` under [apt] in matrix.toml is %s",
		strings.Join(found, ", "), signer.Fingerprint))
}

// verify returns the files that an InRelease lists, if one of the keys has signed it.
func verify(signed []byte, keys openpgp.EntityList, fingerprint string) ([]control.SHA256FileHash, error) {
	block, _ := clearsign.Decode(signed)
	switch {
	case block == nil && bytes.HasPrefix(signed, []byte("-----BEGIN PGP SIGNED")):
		return nil, errors.New("its signature is truncated or damaged")
	case block == nil:
		return nil, download.Unexpected(signed, "a list with a signature")
	}
	_, err := block.VerifySignature(keys, nil)
	if errors.Is(err, pgperrors.ErrKeyExpired) {
		return nil, fmt.Errorf("its signature cannot be checked, because the pinned key %s has expired: "+
			"`key` under [apt] in matrix.toml must lead to a renewed copy", fingerprint)
	}
	if err != nil {
		return nil, fmt.Errorf("wrong signature: the pinned key %s has not signed this content (%w)", fingerprint, err)
	}
	var release struct {
		SHA256 []control.SHA256FileHash `delim:"\n" strip:"\n\r\t "`
	}
	err = control.Unmarshal(&release, bytes.NewReader(block.Plaintext))
	return release.SHA256, err
}

func readPackages(
	ctx context.Context, client download.Client, dir string, lists []control.SHA256FileHash,
) ([]listedPackage, error) {
	const name = "main/binary-amd64/Packages"
	for _, wanted := range []string{name + ".gz", name} {
		i := slices.IndexFunc(lists, func(list control.SHA256FileHash) bool { return list.Filename == wanted })
		if i < 0 {
			continue
		}
		file := download.File{Address: below(dir, wanted), SHA256: lists[i].Hash, Limit: maxIndex}
		content, err := client.Read(ctx, file)
		if err != nil {
			return nil, err
		}
		packages, err := parsePackages(content, wanted != name)
		return packages, file.Blame(err)
	}
	return nil, fmt.Errorf("%s/InRelease gives no SHA256 for %s", download.Shown(dir), name)
}

func parsePackages(content []byte, compressed bool) ([]listedPackage, error) {
	var plain io.Reader = bytes.NewReader(content)
	if compressed {
		var err error
		if plain, err = gzip.NewReader(plain); err != nil {
			return nil, err
		}
	}
	var packages []listedPackage
	err := control.Unmarshal(&packages, io.LimitReader(plain, maxIndex))
	return packages, err
}
