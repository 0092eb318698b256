package receipt

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
	"github.com/voln-vp/voln-vp/internal/verify/source"
)

// The names of the in-toto Attestation Framework, and that of our predicate.
const (
	payloadType   = "application/vnd.in-toto+json"
	statementType = "https://in-toto.io/Statement/v1"
	predicateType = "https://github.com/voln-vp/voln-vp/receipt/v1"
)

// statement says that the predicate, a receipt, holds of the subjects.
type statement struct {
	Type          string          `json:"_type"`
	Subject       []subject       `json:"subject"`
	PredicateType string          `json:"predicateType"`
	Predicate     json.RawMessage `json:"predicate"`
}

type subject struct {
	Name   string `json:"name"`
	Digest struct {
		SHA256 string `json:"sha256"`
	} `json:"digest"`
}

func newSubject(name, sum string) (s subject) {
	s.Name, s.Digest.SHA256 = name, sum
	return s
}

// sign returns the envelope for a receipt. The listing's hash binds every file; the
// source and the artifacts are subjects too, so that other tools can find it by them.
func (k *Key) sign(r *result.Receipt, document, listing []byte) ([]byte, error) {
	said := statement{Type: statementType, PredicateType: predicateType, Predicate: document, Subject: []subject{
		newSubject(SumsFile, digest.Of(listing).String()),
		newSubject(result.ReceiptFile, digest.Of(document).String()),
	}}
	if r.Source.Digest != "" {
		said.Subject = append(said.Subject, newSubject(source.IndexFile, r.Source.Digest))
	}
	for i := range r.Gates {
		for _, artifact := range r.Gates[i].Artifacts {
			said.Subject = append(said.Subject, newSubject(artifact.Path, artifact.SHA256))
		}
	}
	payload, err := json.Marshal(said)
	if err != nil {
		return nil, err
	}
	signer, err := dsse.NewEnvelopeSigner(k)
	if err != nil {
		return nil, err
	}
	envelope, err := signer.SignPayload(context.Background(), payloadType, payload)
	if err != nil {
		return nil, err
	}
	return json.Marshal(envelope)
}

// checkSignature makes sure that a receipt has a signature exactly if it names a signer, and that it fits.
func (s *Sealed) checkSignature(listing []byte) error {
	if s.Signer == nil {
		if exists(filepath.Join(s.Dir, SignatureFile)) {
			return fmt.Errorf("%s was added to a receipt that was not signed", SignatureFile)
		}
		return nil
	}
	text, err := s.read(SignatureFile)
	if err != nil {
		return err
	}
	key, err := parseKey([]byte(s.Signer.PublicKey))
	if err != nil || *key.signer() != *s.Signer {
		return fmt.Errorf("%s does not name its signer rightly", result.ReceiptFile)
	}
	said, ok := key.open(text)
	if !ok || said.Type != statementType || said.PredicateType != predicateType ||
		!slices.Contains(said.Subject, newSubject(SumsFile, digest.Of(listing).String())) {
		return fmt.Errorf("the signature in %s is not that of these files", SignatureFile)
	}
	return nil
}

// open returns the statement of an envelope that the key signed, and that is byte for byte as sign wrote it.
func (k *Key) open(text []byte) (said statement, ok bool) {
	var envelope dsse.Envelope
	if json.Unmarshal(text, &envelope) != nil || len(envelope.Signatures) != 1 {
		return said, false
	}
	verifier, err := dsse.NewEnvelopeVerifier(k)
	if err != nil {
		return said, false
	}
	_, payload, err := verifier.VerifyAndDecode(context.Background(), &envelope)
	if err != nil {
		return said, false
	}
	encoding := base64.StdEncoding
	signature, _ := encoding.DecodeString(envelope.Signatures[0].Sig) // Another spelling fails the comparison.
	written, err := json.Marshal(dsse.Envelope{
		PayloadType: payloadType, Payload: encoding.EncodeToString(payload),
		Signatures: []dsse.Signature{{KeyID: k.signer().KeyID, Sig: encoding.EncodeToString(signature)}},
	})
	return said, err == nil && bytes.Equal(written, text) && json.Unmarshal(payload, &said) == nil
}
