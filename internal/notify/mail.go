package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/flakeline/flakeline/internal/text/words"
)

// SMTP is a mail server, and the account on it.
type SMTP struct {
	Host string
	// Port is 587 by default, or 465 with implicit TLS.
	Port int
	// TLS is starttls, implicit or none. The default is implicit on port 465, none on loopback, and else starttls.
	TLS                string
	Username, Password string
	From               string
}

// Mail sends plain text.
type Mail struct {
	client *mail.Client
	from   string
	to     []string
}

// NewMail refuses settings that would send a password in clear over a network. It connects to nothing.
func NewMail(server SMTP, to []string) (Mail, error) {
	isLocal := server.Host == "localhost" || net.ParseIP(server.Host).IsLoopback()
	port, security, login := mail.DefaultPortTLS, mail.WithTLSPolicy(mail.TLSMandatory), mail.SMTPAuthAutoDiscover
	switch {
	case server.TLS == "implicit", server.TLS == "" && server.Port == mail.DefaultPortSSL:
		port, security = mail.DefaultPortSSL, mail.WithSSL()
	case server.TLS == "none" && server.Username != "" && !isLocal:
		return Mail{}, errors.New("with tls: none the password would go over the network in clear: use starttls or implicit")
	case server.TLS == "none", server.TLS == "" && isLocal:
		security, login = mail.WithTLSPolicy(mail.NoTLS), mail.SMTPAuthPlainNoEnc
	}
	options := []mail.Option{mail.WithPort(cmp.Or(server.Port, port)), security, mail.WithTimeout(timeout)}
	if server.Username != "" {
		options = append(options, mail.WithSMTPAuth(login), mail.WithUsername(server.Username), mail.WithPassword(server.Password))
	}
	client, err := mail.NewClient(server.Host, options...)
	return Mail{client, server.From, to}, err
}

// Send implements Sender.
func (m Mail) Send(ctx context.Context, e Envelope) error {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if message.From(m.from) != nil || message.To(m.to...) != nil {
		return errors.New("an e-mail address is malformed")
	}
	// A mail program would decode what stands between =? and ?=, line breaks too.
	message.Subject(strings.ReplaceAll(words.OneLine(e.Title), "=?", "= ?"))
	message.SetMessageIDWithValue(e.ID + "@" + strings.TrimSuffix(m.from[strings.LastIndex(m.from, "@")+1:], ">"))
	// It keeps notices of absence from coming back.
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(mail.TypeTextPlain, e.Body()+"\n")
	if err := m.client.DialAndSendWithContext(ctx, message); !message.IsDelivered() {
		return mailError(err)
	}
	return nil
}

// mailError keeps only the code of the server's reply, whose words may quote an address or a password.
func mailError(err error) error {
	var failed *mail.SendError
	var reply *textproto.Error
	switch {
	case errors.As(err, &failed) && failed.ErrorCode() != 0:
		answer := fmt.Errorf("the mail server answered %d to %s", failed.ErrorCode(),
			cmp.Or(map[mail.SendErrReason]string{mail.ErrSMTPMailFrom: "the sender", mail.ErrSMTPRcptTo: "a recipient"}[failed.Reason], "the message"))
		if failed.IsTemp() {
			return answer
		}
		return fmt.Errorf("%w: %w", ErrRefused, answer)
	case failed != nil && failed.Reason == mail.ErrSMTPDataClose:
		return ErrUnanswered
	case errors.As(err, &reply):
		return fmt.Errorf("the mail server answered %d to the greeting or the login: check the username and the password", reply.Code)
	case failed != nil, errors.As(err, new(net.Error)):
		return errors.New("cannot reach the mail server: check its host and port, and the network")
	}
	return fmt.Errorf("cannot begin a session with the mail server: %w", err)
}
