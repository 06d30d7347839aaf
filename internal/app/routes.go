package app

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/notify"
	"github.com/flakeline/flakeline/internal/notify/news"
)

// routesOf gives a project's routes their secrets. A live bot's Slack webhook is one more route.
func routesOf(project config.Project) (routes []notify.Route, err error) {
	for _, from := range project.Notify.Routes {
		sender, err := senderOf(from, project.Notify.SMTP)
		if err != nil {
			return nil, fmt.Errorf("route %s: %w", from.Name, err)
		}
		routes = append(routes, notify.Route{Route: from.Route(), Sender: sender})
	}
	variable := cmp.Or(project.Bot.SlackWebhookEnv, "FLAKELINE_SLACK_WEBHOOK")
	switch address := strings.TrimSpace(os.Getenv(variable)); {
	case bot.Mode(project.Bot.Mode) != bot.ModeLive:
	case address != "":
		route := news.Route{Name: news.BotRoute, Channel: news.Slack, Kinds: []news.Kind{news.KindSet, news.KindQuarantine}, StaleAfter: time.Duration(project.Bot.StaleAfter)}
		return append(routes, notify.Route{Route: route, Sender: notify.Slack{Address: address}}), config.CheckWebAddress(variable, address)
	case project.Bot.SlackWebhookEnv != "":
		return nil, fmt.Errorf("slack_webhook_env names %s, which is not set", variable)
	}
	return routes, nil
}

func senderOf(route config.Route, server config.SMTP) (notify.Sender, error) {
	switch route.Route().Channel {
	case news.Slack:
		address, err := secretAddress("slack", route.Slack, route.SlackEnv)
		return notify.Slack{Address: address}, err
	case news.Webhook:
		address, addressErr := secretAddress("webhook", route.Webhook, route.WebhookEnv)
		key, keyErr := secret("secret", route.Secret, route.SecretEnv)
		sender, err := notify.NewWebhook(address, key)
		return sender, cmp.Or(addressErr, keyErr, err)
	}
	password, passwordErr := secret("password", server.Password, server.PasswordEnv)
	sender, err := notify.NewMail(notify.SMTP{Host: server.Host, Port: server.Port, TLS: server.TLS, Username: server.Username, Password: password, From: server.From}, route.Email)
	return sender, cmp.Or(passwordErr, err)
}

// secret is a key's value, or that of the variable which the key's twin names.
func secret(key, value, variable string) (string, error) {
	if variable == "" {
		return value, nil
	}
	if value = strings.TrimSpace(os.Getenv(variable)); value != "" {
		return value, nil
	}
	// Anything but the usual capitals may be the secret itself, under the wrong key.
	if variable != strings.ToUpper(variable) {
		variable = "a variable"
	}
	return "", fmt.Errorf("%s_env names %s, which is not set", key, variable)
}

func secretAddress(key, value, variable string) (string, error) {
	address, err := secret(key, value, variable)
	return address, cmp.Or(err, config.CheckWebAddress(cmp.Or(variable, key), address))
}
