package notify

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
)

// Slack posts to an incoming webhook of Slack's kind, as Mattermost and Discord have too.
type Slack struct{ Address string }

// Slack reads mentions and links only between angle brackets. The others also read @name and Markdown's links,
// which a space of no width breaks up.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "](", "]\u200b(", "]:", "]\u200b:")

// Send implements Sender.
func (s Slack) Send(ctx context.Context, e Envelope) error {
	text := slackEscapes.Replace(e.Title + "\n" + e.Body())
	body, _ := json.Marshal(map[string]any{"text": strings.TrimSpace(text), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}) // Text always encodes.
	return post(ctx, s.Address, http.Header{}, body)
}
