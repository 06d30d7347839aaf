// Package notify sends messages, with a driver for each channel. Package news decides what they say and who gets them.
// Addresses and passwords are secrets, so no error holds any part of one.
package notify

import (
	"context"
	"errors"
	"time"

	"github.com/flakeline/flakeline/internal/notify/news"
)

// Sender makes one attempt to deliver a message. After an error it has not arrived, unless that is ErrUnanswered.
type Sender interface {
	Send(ctx context.Context, e Envelope) error
}

// Envelope is a message on its way.
type Envelope struct {
	// ID is the same in every attempt.
	ID      string
	Project string
	Created time.Time
	news.Message
}

// Route is a route with the means to send on it.
type Route struct {
	news.Route
	Sender
}

var (
	// ErrUnanswered means that the message may have arrived.
	ErrUnanswered = errors.New("no answer came")
	// ErrRefused means that the receiver is up and said no, so it may still take other messages.
	ErrRefused = errors.New("the message was refused")
)

// timeout bounds an exchange with a receiver.
const timeout = 15 * time.Second
