package main

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/access"
	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/gate"
)

type accessFlags struct {
	Token         string          `group:"Access" placeholder:"SECRET" help:"A token that is admin of every project, beside those of flakeline-admin. With one, this machine too needs a token to write."`
	Public        []string        `group:"Access" placeholder:"PROJECT" help:"Let anyone read this project, or with * all. May be repeated."`
	RequireTokens bool            `group:"Access" help:"On loopback too, ask for tokens and take any Host, as on every other address."`
	RateLimit     float64         `group:"Access" default:"20" placeholder:"20" help:"The requests a second that each client may keep up, after a burst of ten times as many. 0 is no limit."`
	QueryTimeout  config.Duration `group:"Access" default:"30s" placeholder:"30s" help:"The longest that a page or an answer may take."`
}

func (f accessFlags) admission(settings app.Settings, listener net.Listener) (gate.Options, error) {
	public := slices.DeleteFunc(slices.Concat(f.Public, settings.Public), func(name string) bool { return name == "" })
	for _, name := range public {
		if err := config.CheckProjectName(name); err != nil && name != access.AnyProject {
			return gate.Options{}, app.Usage(fmt.Errorf("--public: %w", err))
		}
	}
	if f.RateLimit < 0 {
		return gate.Options{}, app.Usage(fmt.Errorf("--rate-limit %g: give 0 or more", f.RateLimit))
	}
	address, err := url.Parse(settings.PublicURL)
	if err != nil {
		return gate.Options{}, err
	}
	return gate.Options{Loopback: listener.Addr().(*net.TCPAddr).IP.IsLoopback() && !f.RequireTokens, PublicHost: address.Host,
		ServerToken: strings.TrimSpace(f.Token), Public: public, Rate: f.RateLimit}, nil
}
