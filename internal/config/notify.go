package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flakeline/flakeline/internal/notify/news"
)

// Notify says who is told a project's news.
type Notify struct {
	SMTP   SMTP    `yaml:"smtp"`
	Routes []Route `yaml:"routes"`
}

// SMTP is the mail server. In each pair of keys, the one that ends in _env names a variable that holds the value.
type SMTP struct {
	Host        string `yaml:"host"`
	Port        int    `yaml:"port"`
	TLS         string `yaml:"tls"`
	From        string `yaml:"from"`
	Username    string `yaml:"username"`
	Password    string `yaml:"password"`
	PasswordEnv string `yaml:"password_env"`
}

// Route sends some of the news to one place.
type Route struct {
	Name   string      `yaml:"name"`
	Owners []string    `yaml:"owners"`
	Jobs   []string    `yaml:"jobs"`
	Sets   []string    `yaml:"sets"`
	News   []news.Kind `yaml:"news"`

	Slack      string   `yaml:"slack"`
	SlackEnv   string   `yaml:"slack_env"`
	Webhook    string   `yaml:"webhook"`
	WebhookEnv string   `yaml:"webhook_env"`
	Secret     string   `yaml:"secret"`
	SecretEnv  string   `yaml:"secret_env"`
	Email      []string `yaml:"email"`
}

// Route is the part of it that may be stored and shown.
func (r Route) Route() news.Route {
	return news.Route{Name: r.Name, Channel: r.channels()[0], Owners: r.Owners, Jobs: r.Jobs, Sets: r.Sets, Kinds: r.News}
}

func (r Route) channels() (channels []news.Channel) {
	if r.Slack+r.SlackEnv != "" {
		channels = append(channels, news.Slack)
	}
	if r.Webhook+r.WebhookEnv != "" {
		channels = append(channels, news.Webhook)
	}
	if len(r.Email) > 0 {
		channels = append(channels, news.Email)
	}
	return channels
}

// UnmarshalYAML checks it while its lines are known.
func (n *Notify) UnmarshalYAML(node *yaml.Node) error {
	type fields Notify
	var nodes struct {
		SMTP   yaml.Node   `yaml:"smtp"`
		Routes []yaml.Node `yaml:"routes"`
	}
	if err := cmp.Or(node.Decode((*fields)(n)), node.Decode(&nodes)); err != nil {
		return err
	}
	if err := n.SMTP.check(); err != nil {
		return fmt.Errorf("line %d: smtp: %w", nodes.SMTP.Line, err)
	}
	lines := slices.DeleteFunc(nodes.Routes, func(item yaml.Node) bool { return item.Tag == "!!null" })
	for i, route := range n.Routes {
		err := route.check()
		switch {
		case err != nil:
		case slices.ContainsFunc(n.Routes[:i], func(other Route) bool { return other.Name == route.Name }):
			err = errors.New("another route has the same name")
		case len(route.Email) > 0 && n.SMTP.Host == "":
			err = errors.New("email needs a mail server: add smtp beside routes")
		}
		if err != nil {
			return fmt.Errorf("line %d: route %d: %w", lines[i].Line, i+1, err)
		}
	}
	return nil
}

func (r Route) check() error {
	channels := r.channels()
	switch {
	case !projectName.MatchString(r.Name):
		return errors.New("it needs a name of up to 63 letters, digits, dots, dashes and underscores")
	case r.Name == news.BotRoute:
		return fmt.Errorf("the name %s is kept for the bot's own Slack webhook", news.BotRoute)
	case len(channels) != 1:
		return errors.New("give it exactly one of slack, slack_env, webhook, webhook_env and email")
	case (channels[0] == news.Webhook) != (r.Secret+r.SecretEnv != ""):
		return errors.New("a webhook needs a secret or a secret_env to sign with, and no other channel takes one")
	case slices.ContainsFunc(slices.Concat(r.Owners, r.Jobs, r.Sets), func(name string) bool { return strings.TrimSpace(name) == "" }):
		return errors.New("it has an empty name among its owners, jobs or sets")
	case slices.ContainsFunc(r.Owners, func(name string) bool { return strings.Contains(name, ",") }):
		return errors.New("an owner has a comma in it: write a list, such as [a, b]")
	case slices.Contains(r.News, news.KindRecovered) && !slices.Contains(r.News, news.KindBroken):
		return errors.New("recovered goes only to those who were told of the breakage: add broken to news")
	}
	for _, kind := range r.News {
		if !slices.Contains(news.Kinds, kind) {
			return fmt.Errorf("%q is no kind of news; the kinds are %s", kind, strings.Trim(fmt.Sprint(news.Kinds), "[]"))
		}
	}
	for i, address := range r.Email {
		if _, err := mail.ParseAddress(address); err != nil {
			return fmt.Errorf("item %d of email is not one e-mail address", i+1)
		}
	}
	return cmp.Or(checkSecret("slack", r.Slack, r.SlackEnv), checkSecret("webhook", r.Webhook, r.WebhookEnv), checkSecret("secret", r.Secret, r.SecretEnv),
		CheckWebAddress("slack", r.Slack), CheckWebAddress("webhook", r.Webhook))
}

func (s SMTP) check() error {
	_, fromErr := mail.ParseAddress(s.From)
	switch {
	case s == SMTP{}:
		return nil
	case s.Host == "", strings.ContainsAny(s.Host, ":/@ ") && net.ParseIP(s.Host) == nil:
		return errors.New("host must be a name or an IP address alone; the port has a key of its own")
	case s.Port < 0 || s.Port > 65535:
		return errors.New("port must be from 1 to 65535")
	case !slices.Contains([]string{"", "starttls", "implicit", "none"}, s.TLS):
		return fmt.Errorf("tls %q is none of starttls, implicit and none", s.TLS)
	case fromErr != nil:
		return errors.New("from must be an e-mail address")
	case (s.Username == "") != (s.Password+s.PasswordEnv == ""):
		return errors.New("give both a username and a password or password_env, or neither")
	}
	return checkSecret("password", s.Password, s.PasswordEnv)
}

var variableName = regexp.MustCompile(`^([A-Za-z_]\w*)?$`)

// checkSecret repeats neither value, as the secret may stand under the wrong key.
func checkSecret(key, value, variable string) error {
	switch {
	case value != "" && variable != "":
		return fmt.Errorf("give %s or %[1]s_env, not both", key)
	case !variableName.MatchString(variable):
		return fmt.Errorf("%s_env is the name of an environment variable, and not its value", key)
	case strings.HasPrefix(value, "${"):
		return fmt.Errorf("variables are not expanded in %s: name one with %[1]s_env", key)
	}
	return nil
}
