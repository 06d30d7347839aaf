package app

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/notify/slack"
	"github.com/flakeline/flakeline/internal/pipeline"
)

func botSettings(from config.Bot, publicURL string) (pipeline.BotSettings, error) {
	settings := pipeline.BotSettings{Mode: cmp.Or(bot.Mode(from.Mode), bot.ModePlan), Repo: from.Repo, Policy: from.Policy(), PublicURL: publicURL}
	variable := cmp.Or(from.SlackWebhookEnv, "FLAKELINE_SLACK_WEBHOOK")
	switch address := strings.TrimSpace(os.Getenv(variable)); {
	case address != "":
		settings.Slack = slack.New(address)
		return settings, config.CheckWebAddress(variable, address)
	case from.SlackWebhookEnv != "" && settings.Mode == bot.ModeLive:
		return settings, fmt.Errorf("slack_webhook_env names %s, which is not set", variable)
	}
	return settings, nil
}
