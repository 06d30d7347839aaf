package main

import (
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/app/datadir"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/auth/middleware"
	"github.com/flakeline/flakeline/internal/config"
)

type accessFlags struct {
	Token        string          `group:"Access" placeholder:"SECRET" help:"A token that is admin of every project, as the owner's in the data folder is."`
	Public       []string        `group:"Access" placeholder:"PROJECT" help:"Let anyone read this project, or with * all. May be repeated."`
	RateLimit    float64         `group:"Access" default:"20" placeholder:"20" help:"The requests a second that each client may keep up, after a burst of ten times as many. 0 is no limit."`
	QueryTimeout config.Duration `group:"Access" default:"30s" placeholder:"30s" help:"The longest that a page or an answer may take."`
	signInFlags
}

// policy adds the flags' public projects to the config file's.
func (f accessFlags) policy(settings app.Settings) auth.Policy {
	return auth.Policy{Public: slices.DeleteFunc(slices.Concat(f.Public, settings.Policy.Public), func(name string) bool { return name == "" }), Access: settings.Policy.Access}
}

func (f flags) admission(settings app.Settings) (middleware.Options, error) {
	for _, name := range f.policy(settings).Public {
		if err := config.CheckProjectName(name); err != nil && name != auth.AnyProject {
			return middleware.Options{}, app.Usage(fmt.Errorf("--public: %w", err))
		}
	}
	if f.RateLimit < 0 {
		return middleware.Options{}, app.Usage(fmt.Errorf("--rate-limit %g: give 0 or more", f.RateLimit))
	}
	address, err := url.Parse(settings.PublicURL)
	if err != nil {
		return middleware.Options{}, err
	}
	origin := url.URL{Scheme: address.Scheme, Host: strings.ToLower(address.Host)}
	providers, err := f.providers(origin.String(), f.GitHubURL)
	return middleware.Options{PublicOrigin: origin.String(), ServerToken: strings.TrimSpace(f.Token), Rate: f.RateLimit,
		Providers: providers, SessionLife: time.Duration(f.SessionLife)}, app.Usage(err)
}

// ownerToken is empty where the data folder cannot hold one. With --database-url, as in a read-only container, nothing else needs that folder.
func ownerToken(database app.Database, log *slog.Logger) (token string) {
	dir, err := database.Folder()
	if err == nil {
		token, err = datadir.EnsureOwnerToken(dir)
	}
	if err != nil {
		log.Warn("there is no owner's token: use FLAKELINE_TOKEN, or a token from flakeline-admin token create", "cause", err)
		return ""
	}
	log.Info("the owner's token is kept in a file", "file", datadir.OwnerTokenFile(dir))
	return token
}

// announce prints where the server is, and returns the link that it offers the owner, if any.
func announce(address string, admission middleware.Options) (link auth.Link) {
	text := "Flakeline is ready at " + address + "\n"
	// A deployed server's output goes to logs that others read.
	deployed := admission.ServerToken != "" || admission.PublicOrigin != ""
	if admission.OwnerToken != "" && (!deployed || term.IsTerminal(int(os.Stdout.Fd()))) {
		link = auth.NewLink(admission.OwnerToken, time.Now())
		text += "To sign in, open this link within an hour: " + address + link.Path() + "\n"
	}
	fmt.Print(text)
	return link
}
