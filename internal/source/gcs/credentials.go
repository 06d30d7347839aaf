package gcs

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"cloud.google.com/go/storage"
	"google.golang.org/api/option"
)

// Credentials say who reads a bucket. The zero value reads a public one.
type Credentials struct {
	// KeyFile is the path of a service account's JSON key.
	KeyFile string
	// Default uses Google's Application Default Credentials, whose search asks the cloud's metadata address.
	Default bool
}

func (c Credentials) options() ([]option.ClientOption, error) {
	if c.KeyFile != "" && c.Default {
		return nil, errors.New("choose either a GCS key file or the default credentials")
	}
	key, err := c.key()
	switch {
	case err != nil:
		return nil, err
	case os.Getenv("STORAGE_EMULATOR_HOST") != "", c == Credentials{}:
		return []option.ClientOption{option.WithoutAuthentication()}, nil
	case c.Default:
		return []option.ClientOption{option.WithScopes(storage.ScopeReadOnly)}, nil
	}
	return []option.ClientOption{option.WithAuthCredentialsJSON(option.ServiceAccount, key), option.WithScopes(storage.ScopeReadOnly)}, nil
}

func (c Credentials) key() ([]byte, error) {
	if c.KeyFile == "" {
		return nil, nil
	}
	key, err := os.ReadFile(c.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("GCS key file: %w", err)
	}
	// The parser's own error could quote a part of the key.
	var fields struct{ Type string }
	if json.Unmarshal(key, &fields) != nil || fields.Type != "service_account" {
		return nil, fmt.Errorf("GCS key file %s: not the JSON key of a service account", c.KeyFile)
	}
	return key, nil
}
