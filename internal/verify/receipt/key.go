package receipt

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/secure-systems-lab/go-securesystemslib/signerverifier"
	"golang.org/x/crypto/ssh"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Key is an Ed25519, ECDSA or RSA key.
type Key struct {
	dsse.SignerVerifier
	public  string   // in PEM form
	secrets []string // the lines of a private key's file
}

// LoadKey reads a public key, or a private one without a passphrase, in the
// form of OpenSSL or of OpenSSH. Any failure is a result.BadInput.
func LoadKey(path string, forSigning bool) (*Key, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, result.Errorf(result.BadInput, "--key %w", err)
	}
	key, err := parseKey(text)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, result.Errorf(result.BadInput, "--key %s has a passphrase; use a key without one", path)
	}
	if err != nil {
		return nil, result.Errorf(result.BadInput, "--key %s is no Ed25519, ECDSA or RSA key in PEM or OpenSSH form; `openssl genpkey -algorithm ed25519` makes one", path)
	}
	if forSigning && key.secrets == nil {
		return nil, result.Errorf(result.BadInput, "--key %s is a public key; signing takes the private one", path)
	}
	return key, nil
}

func parseKey(text []byte) (*Key, error) {
	key := &Key{}
	if strings.Contains(string(text), "PRIVATE KEY-----") {
		key.secrets = bodyLines(string(text))
	}
	standard, err := toStandardPEM(text, key.secrets != nil)
	if err != nil {
		return nil, err
	}
	parsed, err := signerverifier.LoadKey(standard)
	if err != nil {
		return nil, err
	}
	switch parsed.KeyType {
	case signerverifier.ED25519KeyType:
		key.SignerVerifier, err = signerverifier.NewED25519SignerVerifierFromSSLibKey(parsed)
	case signerverifier.ECDSAKeyType:
		key.SignerVerifier, err = signerverifier.NewECDSASignerVerifierFromSSLibKey(parsed)
	default:
		key.SignerVerifier, err = signerverifier.NewRSAPSSSignerVerifierFromSSLibKey(parsed)
	}
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	key.public = string(pem.EncodeToMemory(&pem.Block{Type: signerverifier.PublicKeyPEM, Bytes: der}))
	return key, err
}

// bodyLines returns the lines of a PEM file that are long enough to identify its key.
func bodyLines(text string) []string {
	lines := []string{}
	for line := range strings.Lines(text) {
		if len(line) > 32 && !strings.Contains(line, " ") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// toStandardPEM turns OpenSSH's forms, and OpenSSL's older ones, into PKCS #8 or PKIX.
func toStandardPEM(text []byte, private bool) ([]byte, error) {
	if private {
		raw, err := ssh.ParseRawPrivateKey(text)
		if err != nil {
			return nil, err
		}
		if pointer, ok := raw.(*ed25519.PrivateKey); ok {
			raw = *pointer
		}
		der, err := x509.MarshalPKCS8PrivateKey(raw)
		return pem.EncodeToMemory(&pem.Block{Type: signerverifier.PrivateKeyPEM, Bytes: der}), err
	}
	authorized, _, _, _, _ := ssh.ParseAuthorizedKey(text)
	if public, ok := authorized.(ssh.CryptoPublicKey); ok {
		der, err := x509.MarshalPKIXPublicKey(public.CryptoPublicKey())
		return pem.EncodeToMemory(&pem.Block{Type: signerverifier.PublicKeyPEM, Bytes: der}), err
	}
	return text, nil
}

// Secrets returns what must not reach a receipt, wherever the key's file lies. A nil key has none.
func (k *Key) Secrets() []string {
	if k == nil {
		return nil
	}
	return k.secrets
}

func (k *Key) signer() *result.Signer {
	id, _ := k.KeyID() // It is computed when the key is loaded.
	return &result.Signer{KeyID: id, PublicKey: k.public}
}
