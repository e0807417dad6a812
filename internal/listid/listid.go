// Package listid makes and checks the IDs of the lists that scenarios answer with.
//
// Reading a list stores nothing, so its ID must itself say where the list came from. It is the scenario's name, a dot, and
// these in base64:
//
//	experiment  a varint, 0 for none
//	variant     a varint
//	nonce       random, so that every answer has an ID of its own
//	user tag    a keyed hash of the user and the above, which tells nothing to somebody without the key
//	signature   a keyed hash of the scenario and all the above
//
// The signature can be checked without the user. So a stored event is still known to count after a merge has renamed it.
package listid

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"strings"
)

// A forger can only guess by asking the server, so short hashes are enough. An ID is stored with every impression.
const (
	nonceBytes     = 6
	userTagBytes   = 8
	signatureBytes = 8
)

// These start what is hashed, so that a user tag can never pass for a signature.
const (
	ofUser     = 'u'
	ofScenario = 's'
)

var encoding = base64.RawURLEncoding

// List says where a list came from.
type List struct {
	// Scenario is the one that made it.
	Scenario string
	// Experiment is 0 unless the list counts in one, and Variant is then the index of the user's variant.
	Experiment int64
	Variant    int
}

// Key is the secret of one dataset's IDs.
type Key []byte

// Issue returns a new ID for a user's list. That of the user "" holds for anybody.
func (k Key) Issue(list List, user string) string {
	var nonce [nonceBytes]byte
	_, _ = rand.Read(nonce[:]) // It never fails.

	content := make([]byte, 0, 48)
	content = binary.AppendUvarint(content, uint64(list.Experiment))
	content = binary.AppendUvarint(content, uint64(list.Variant))
	content = append(content, nonce[:]...)
	content = append(content, k.hash(ofUser, user, content)[:userTagBytes]...)
	content = append(content, k.hash(ofScenario, list.Scenario, content)[:signatureBytes]...)

	return list.Scenario + "." + encoding.EncodeToString(content)
}

// Genuine is an ID that was issued under the key.
type Genuine struct {
	List

	key             Key
	tagged, userTag []byte
}

// Check returns what an ID says, and whether it was issued under this key.
func (k Key) Check(id string) (_ Genuine, isGenuine bool) {
	scenario, encoded, _ := strings.Cut(id, ".")
	content, err := encoding.DecodeString(encoded)
	if err != nil || len(content) <= nonceBytes+userTagBytes+signatureBytes {
		return Genuine{}, false
	}

	// The decoder takes several spellings of the same bytes, and each would pass for another list.
	if encoding.EncodeToString(content) != encoded {
		return Genuine{}, false
	}

	signed, signature := cutEnd(content, signatureBytes)
	if !hmac.Equal(signature, k.hash(ofScenario, scenario, signed)[:signatureBytes]) {
		return Genuine{}, false
	}

	experiment, size := binary.Uvarint(signed)
	variant, _ := binary.Uvarint(signed[size:])

	genuine := Genuine{List: List{Scenario: scenario, Experiment: int64(experiment), Variant: int(variant)}, key: k}
	genuine.tagged, genuine.userTag = cutEnd(signed, userTagBytes)

	return genuine, true
}

// IsFor reports whether the list was made for this user, or for nobody in particular.
func (g Genuine) IsFor(user string) bool { return g.hasTagOf(user) || g.hasTagOf("") }

func (g Genuine) hasTagOf(user string) bool {
	return hmac.Equal(g.userTag, g.key.hash(ofUser, user, g.tagged)[:userTagBytes])
}

func (k Key) hash(purpose byte, name string, content []byte) []byte {
	message := binary.AppendUvarint([]byte{purpose}, uint64(len(name)))
	message = append(message, name...)
	message = append(message, content...)

	mac := hmac.New(sha256.New, k)
	mac.Write(message)

	return mac.Sum(nil)
}

func cutEnd(content []byte, size int) (before, end []byte) {
	return content[:len(content)-size], content[len(content)-size:]
}
