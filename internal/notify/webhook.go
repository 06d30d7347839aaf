package notify

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Webhook posts JSON that is signed as Standard Webhooks lays down.
type Webhook struct {
	address string
	signer  *standardwebhooks.Webhook
}

// NewWebhook takes a secret in base64, with or without whsec_ before it.
func NewWebhook(address, secret string) (Webhook, error) {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return Webhook{}, errors.New("the signing secret must be in base64: make one with openssl rand -base64 32")
	}
	return Webhook{address, signer}, nil
}

// Send implements Sender.
func (w Webhook) Send(ctx context.Context, e Envelope) error {
	body, err := json.Marshal(map[string]any{"type": e.Kind, "timestamp": e.Created.UTC(), "data": map[string]any{
		"project": e.Project, "title": e.Title, "text": e.Body(), "url": e.URL,
		"clusters": append([]int64{}, e.Clusters...), "owners": append([]string{}, e.Owners...),
	}})
	if err != nil {
		return err
	}
	// Receivers refuse an old signature, so each attempt has its own.
	now := time.Now()
	signature, err := w.signer.Sign(e.ID, now, body)
	if err != nil {
		return err
	}
	header := http.Header{}
	header.Set(standardwebhooks.HeaderWebhookID, e.ID)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return post(ctx, w.address, header, body)
}
