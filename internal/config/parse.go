package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flakeline/flakeline/internal/auth"
)

// Parse reads the content of a config file. An error is one line, and names the key or value at fault.
func Parse(data []byte) (File, error) {
	var file File
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return file, nil
	} else if err != nil {
		return file, syntaxError(err, data)
	}
	if err := decoder.Decode(&second); err != nil && !errors.Is(err, io.EOF) {
		return file, syntaxError(err, data)
	} else if err == nil && second.Content[0].Tag != "!!null" {
		return file, fmt.Errorf("line %d: a second document begins; put everything in one", second.Line)
	}
	if err := checkShape(document.Content[0], reflect.TypeFor[File](), "the file"); err != nil {
		return file, err
	}
	if err := document.Decode(&file); err != nil {
		return file, oneLine(err)
	}
	return file, cmp.Or(file.check(), file.sum(document))
}

// sum gives each project a checksum of each of its keys. Comments and layout do not count.
func (f File) sum(document yaml.Node) error {
	var plain struct{ Projects []map[string]any }
	if err := document.Decode(&plain); err != nil {
		return oneLine(err)
	}
	// An item with nothing in it is no project.
	for i, keys := range slices.DeleteFunc(plain.Projects, func(keys map[string]any) bool { return keys == nil }) {
		f.Projects[i].Checksums = map[string]uint32{}
		for key, value := range keys {
			f.Projects[i].Checksums[key] = crc32.ChecksumIEEE(fmt.Append(nil, value))
		}
	}
	return nil
}

var unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)

// syntaxError does not quote an unknown alias, which may be a password that begins with a star.
func syntaxError(err error, data []byte) error {
	found := unknownAnchor.FindStringSubmatch(err.Error())
	if found == nil {
		return oneLine(err)
	}
	before, _, _ := bytes.Cut(data, []byte("*"+found[1]))
	return fmt.Errorf("line %d: a value that begins with * needs quotes, unless it names an anchor above it", bytes.Count(before, []byte("\n"))+1)
}

func oneLine(err error) error {
	var several *yaml.TypeError
	if errors.As(err, &several) {
		return errors.New(several.Errors[0])
	}
	return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
}

// checkShape finds unknown keys and values of the wrong kind. The library's own messages for those
// name Go types, and not the key.
func checkShape(node *yaml.Node, want reflect.Type, where string) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	wrong := func(what string) error { return fmt.Errorf("line %d: %s must be %s", node.Line, where, what) }
	switch {
	case node.Tag == "!!null", want == reflect.TypeFor[Source]() && node.Kind == yaml.ScalarNode:
		return nil
	case want.Kind() == reflect.Slice && node.Kind != yaml.SequenceNode:
		return wrong("a list, such as [a, b]")
	case want.Kind() == reflect.Map && node.Kind != yaml.MappingNode:
		return wrong("keys with values")
	case want.Kind() == reflect.Slice, want.Kind() == reflect.Map:
		for _, item := range node.Content {
			if err := checkShape(item, want.Elem(), "an item of "+where); err != nil {
				return err
			}
		}
		return nil
	case want.Kind() == reflect.Struct && want != reflect.TypeFor[Since]():
		if node.Kind != yaml.MappingNode {
			return wrong("keys with values")
		}
		return checkKeys(node, want, where)
	case node.Kind == yaml.MappingNode && want == reflect.TypeFor[auth.Member]():
		return wrong("written with no space after its colon, such as group:platform")
	case node.Kind != yaml.ScalarNode:
		return wrong("a single value")
	}
	err := node.Decode(reflect.New(want).Interface())
	var mistyped *yaml.TypeError
	switch {
	case errors.As(err, &mistyped) && want.Kind() == reflect.Bool:
		return wrong("true or false")
	case errors.As(err, &mistyped):
		return wrong("a whole number")
	case err != nil:
		return fmt.Errorf("line %d: %s: %w", node.Line, where, err)
	}
	return nil
}

func checkKeys(node *yaml.Node, want reflect.Type, where string) error {
	var known []string
	var types []reflect.Type
	for field := range want.Fields() {
		if key := field.Tag.Get("yaml"); key != "-" {
			known, types = append(known, key), append(types, field.Type)
		}
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		var err error
		switch at := slices.Index(known, key.Value); {
		case at >= 0:
			err = checkShape(value, types[at], key.Value)
		case key.Tag == "!!merge":
			err = checkShape(value, want, where)
		case value.Tag == "!!null" && node.Style&yaml.FlowStyle != 0:
			// It is a stray piece of a value, which may be a secret.
			err = fmt.Errorf("line %d: %s has a part that is not KEY: VALUE; put a space after each colon, and quotes around a value with a comma", key.Line, where)
		default:
			err = fmt.Errorf("line %d: unknown key %q in %s; the keys there are %s", key.Line, key.Value, where, strings.Join(known, ", "))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
