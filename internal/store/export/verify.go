package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// verify is the last check of a record, on the very bytes that would be sent. It refuses one in which a word that the
// user named is left, and names the field, so that no field is exempt by oversight.
func (r *redactor) verify(line []byte) error {
	if r.asked.pattern == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	return r.verifyValue(decoder, nil)
}

// verifyValue checks the decoder's next value, which stands under the keys in path.
func (r *redactor) verifyValue(decoder *json.Decoder, path []string) error {
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	switch token := token.(type) {
	case string:
		return r.verifyText(token, path)
	case json.Delim:
		for decoder.More() {
			inner := path
			if token == '{' {
				key, err := decoder.Token()
				if err != nil {
					return err
				}
				inner = append(path[:len(path):len(path)], fmt.Sprint(key))
			}
			if err := r.verifyValue(decoder, inner); err != nil {
				return err
			}
		}
		_, err = decoder.Token()
	}
	return err
}

func (r *redactor) verifyText(text string, path []string) error {
	if r.asked.remove(text) == text {
		return nil
	}
	return fmt.Errorf("the field %s is %.100q, which holds a word of --redact and cannot be changed, "+
		"because results are matched or judged by it: "+
		"name only runs that lack it, or measure again under another name",
		strings.Join(path, "."), text)
}
