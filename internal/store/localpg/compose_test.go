package localpg

import (
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestThePostgresOfDockerComposeHasOurSettings(t *testing.T) {
	content, err := os.ReadFile("../../../docker-compose.yml")
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Services struct {
			Postgres struct {
				Command string
				ShmSize string `yaml:"shm_size"`
			}
		}
	}
	if err := yaml.Unmarshal(content, &file); err != nil {
		t.Fatal(err)
	}
	// The server reaches it over the network.
	ours := slices.DeleteFunc(settings(false), func(setting string) bool { return setting == "listen_addresses=" })
	if got, want := file.Services.Postgres.Command, "postgres -c "+strings.Join(ours, " -c "); got != want {
		t.Errorf("its command is\n%s\nwant\n%s", got, want)
	}
	if file.Services.Postgres.ShmSize == "" {
		t.Error("it has no shm_size")
	}
}
