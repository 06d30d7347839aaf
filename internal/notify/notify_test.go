package notify_test

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"mime"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/flakeline/flakeline/internal/notify"
	"github.com/flakeline/flakeline/internal/notify/news"
)

const markup = "<!channel> <@U1> @here @ann <https://a.invalid|b> [b](https://a.invalid) [b]: x &lt;"

var envelope = notify.Envelope{ID: "msg_1", Project: "orchard", Created: time.Date(2025, 3, 10, 12, 0, 0, 0, time.UTC), Message: news.Message{
	Kind: news.KindBroken, Title: "Broken: Pflückt =?utf-8?q?=0A?=\r\nBcc: x@example.com", Lines: []string{"Error: " + markup, ".", "last"}, Clusters: []int64{7}}}

// certificate is for loopback, and TestMain has this process trust it.
var certificate *tls.Config

func TestMain(m *testing.M) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	certificate = &tls.Config{Certificates: lender.TLS.Certificates}
	folder := must(os.MkdirTemp("", "flakeline-notify-"))
	defer os.RemoveAll(folder)
	roots := filepath.Join(folder, "roots.pem")
	must(0, errors.Join(os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600), os.Setenv("SSL_CERT_FILE", roots)))
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL + "/SECRET"
}

func TestUsersTextMentionsNobodyInSlack(t *testing.T) {
	bodies := make(chan []byte, 1)
	must(0, notify.Slack{Address: serve(t, func(_ http.ResponseWriter, r *http.Request) { bodies <- must(io.ReadAll(r.Body)) })}.Send(t.Context(), envelope))
	var got struct {
		Text   string
		Mrkdwn *bool
	}
	must(0, json.Unmarshal(<-bodies, &got))
	for _, live := range []string{"<", ">", "@here", "@ann", "@U1", "](", "]:"} {
		if strings.Contains(got.Text, live) {
			t.Errorf("%q is in %q", live, got.Text)
		}
	}
	shown := strings.NewReplacer("\u200b", "", "&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(got.Text)
	if !strings.Contains(shown, markup) || got.Mrkdwn == nil || *got.Mrkdwn {
		t.Errorf("a reader sees %q", shown)
	}
}

func TestAWebhookIsSignedAndKeepsItsID(t *testing.T) {
	const secret = "whsec_c2lnbmluZy1rZXktb2YtdGhlLXRlc3Q="
	heard := make(chan string, 1)
	sender := must(notify.NewWebhook(serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		if err := must(standardwebhooks.NewWebhook(secret)).Verify(body, r.Header); err != nil {
			t.Error(err)
		}
		heard <- r.Header.Get("webhook-id") + " " + string(body)
	}), secret))
	must(0, sender.Send(t.Context(), envelope))
	if got := <-heard; !strings.HasPrefix(got, `msg_1 {"data":{"clusters":[7],"owners":[],"project":"orchard"`) || !strings.HasSuffix(got, `"timestamp":"2025-03-10T12:00:00Z","type":"broken"}`) {
		t.Error(got)
	}
	if _, err := notify.NewWebhook("", "no base64 SECRET"); err == nil || strings.Contains(err.Error(), "SECRET") {
		t.Error(err)
	}
}

func TestAFailedPostSaysWhetherItMayHaveArrived(t *testing.T) {
	answer := func(status int) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, status) })
	}
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	closed := httptest.NewServer(nil)
	defer closed.Close()
	for _, c := range []struct {
		address             string
		refused, unanswered bool
	}{
		{address: answer(503)}, {address: answer(429)}, {address: answer(404), refused: true},
		// No handshake succeeds with a server that speaks no TLS.
		{address: strings.Replace(closed.URL, "http:", "https:", 1) + "/SECRET"},
		{address: serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP), refused: true},
		{address: serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), unanswered: true},
	} {
		err := notify.Slack{Address: c.address}.Send(t.Context(), envelope)
		if err == nil || errors.Is(err, notify.ErrRefused) != c.refused || errors.Is(err, notify.ErrUnanswered) != c.unanswered ||
			strings.Contains(err.Error(), "SECRET") || strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

// mailbox is one session with the SMTP server.
type mailbox struct {
	conn     *smtp.Conn
	received chan<- letter
	letter
}

type letter struct {
	to                  []string
	data                string
	signedIn, encrypted bool
}

func (*mailbox) AuthMechanisms() []string             { return []string{sasl.Plain} }
func (*mailbox) Mail(string, *smtp.MailOptions) error { return nil }
func (*mailbox) Reset()                               {}
func (*mailbox) Logout() error                        { return nil }

func (m *mailbox) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, username, password string) error {
		if m.signedIn = username == "flakeline" && password == "SECRET"; !m.signedIn {
			return &smtp.SMTPError{Code: 535, Message: "not " + password}
		}
		return nil
	}), nil
}

func (m *mailbox) Rcpt(to string, _ *smtp.RcptOptions) error {
	if code := map[string]int{"gone@example.com": 550, "full@example.com": 452}[to]; code != 0 {
		return &smtp.SMTPError{Code: code, Message: to}
	}
	m.to = append(m.to, to)
	return nil
}

func (m *mailbox) Data(r io.Reader) error {
	m.data = string(must(io.ReadAll(r)))
	_, m.encrypted = m.conn.TLSConnectionState()
	if m.received <- m.letter; m.to[0] == "silent@example.com" {
		return m.conn.Conn().Close()
	}
	return nil
}

func mailServer(t *testing.T, security string) (notify.SMTP, chan letter) {
	received := make(chan letter, 10)
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return &mailbox{conn: c, received: received}, nil }))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	switch server.AllowInsecureAuth = true; security {
	case "starttls":
		server.TLSConfig = certificate
	case "implicit":
		listener = tls.NewListener(listener, certificate)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return notify.SMTP{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, TLS: security, Username: "flakeline", Password: "SECRET", From: "Flakeline <ci@example.com>"}, received
}

func TestMailArrivesWithNoHeaderOfItsUsers(t *testing.T) {
	for _, security := range []string{"", "starttls", "implicit"} {
		server, received := mailServer(t, security)
		must(0, must(notify.NewMail(server, []string{"a@example.com", "B <b@example.com>"})).Send(t.Context(), envelope))
		got := <-received
		message := must(mail.ReadMessage(strings.NewReader(got.data)))
		subject := must(new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject")))
		if !got.signedIn || got.encrypted != (security != "") || !slices.Equal(got.to, []string{"a@example.com", "b@example.com"}) ||
			subject != "Broken: Pflückt = ?utf-8?q?=0A?= Bcc: x@example.com" || message.Header.Get("Bcc") != "" || message.Header.Get("Message-ID") != "<msg_1@example.com>" ||
			!strings.HasPrefix(message.Header.Get("Content-Type"), "text/plain") || !strings.HasSuffix(got.data, "\r\n.\r\nlast\r\n") {
			t.Errorf("tls %q: %+v", security, got)
		}
	}
}

func TestAMailThatFailsSaysWhyAndNamesNoSecret(t *testing.T) {
	for _, c := range []struct {
		to, password, security, want string
		kind                         error
	}{
		{"gone", "SECRET", "", "550 to a recipient", notify.ErrRefused},
		{"full", "SECRET", "", "452 to a recipient", nil},
		{"silent", "SECRET", "", "no answer", notify.ErrUnanswered},
		{"a", "WRONG-SECRET", "", "535", nil},
		{"a", "SECRET", "starttls", "does not support STARTTLS", nil},
	} {
		server, received := mailServer(t, "")
		server.Password, server.TLS = c.password, c.security
		err := must(notify.NewMail(server, []string{c.to + "@example.com"})).Send(t.Context(), envelope)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "SECRET") || strings.Contains(err.Error(), "@") ||
			errors.Is(err, notify.ErrRefused) != errors.Is(c.kind, notify.ErrRefused) || (len(received) > 0) != errors.Is(err, notify.ErrUnanswered) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestNoPasswordGoesOverANetworkInClear(t *testing.T) {
	server := notify.SMTP{Host: "mail.invalid", TLS: "none", Username: "flakeline", Password: "SECRET"}
	if _, err := notify.NewMail(server, nil); err == nil || !strings.Contains(err.Error(), "in clear") {
		t.Error(err)
	}
}

func TestAttemptsAreRepeatedOnlyWhereThatIsSafeAndHaveAnEnd(t *testing.T) {
	down := errors.New("down")
	for _, c := range []struct {
		channel news.Channel
		err     error
		age     time.Duration
		want    notify.Outcome
	}{
		{news.Slack, nil, 0, notify.Sent}, {news.Slack, down, 23 * time.Hour, notify.Pending}, {news.Email, down, 24 * time.Hour, notify.Failed},
		{news.Slack, notify.ErrUnanswered, 0, notify.Unanswered}, {news.Email, notify.ErrUnanswered, 0, notify.Unanswered},
		{news.Webhook, notify.ErrUnanswered, 0, notify.Pending}, {news.Webhook, notify.ErrUnanswered, 24 * time.Hour, notify.Unanswered},
	} {
		if got, _ := notify.OutcomeOf(envelope, c.channel, c.err, envelope.Created.Add(c.age)); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
	if got := []time.Duration{notify.Pause(1), notify.Pause(3), notify.Pause(1000)}; !slices.Equal(got, []time.Duration{30 * time.Second, 2 * time.Minute, time.Hour}) {
		t.Error(got)
	}
}
