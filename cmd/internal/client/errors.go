package client

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"

	"github.com/goccy/go-json"
)

// Error is a server's refusal of a request, or of one item of a bulk.
type Error struct {
	Status int    `json:"-"`
	Type   string `json:"type"`
	Reason string `json:"reason"`
	Cause  *Error `json:"caused_by"`
}

func (e *Error) Error() string {
	if e.Cause == nil || strings.Contains(e.Reason, e.Cause.Error()) {
		return e.Reason
	}
	return e.Reason + ": " + e.Cause.Error()
}

// Status returns the HTTP status of a refusal, and 0 for any other error.
func Status(err error) int {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Status
	}
	return 0
}

func (c *Client) refusal(status int, body []byte) *Error {
	var reply struct{ Error Error }
	if status == http.StatusUnauthorized {
		reply.Error.Reason = c.URL + " wants a valid user and password, or an API key; --help shows how to give them"
	} else if json.Unmarshal(body, &reply) != nil || reply.Error.Reason == "" {
		reply.Error.Reason = fmt.Sprintf("%s answered %d: %.200q", c.URL, status, body)
	}
	reply.Error.Status = status
	return &reply.Error
}

// explain replaces the common errors of a connection by messages that say what to do.
func (c *Client) explain(err error) error {
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("nothing listens at %s: start the server, or give another URL", c.URL)
	case errors.Is(err, io.EOF) && strings.HasPrefix(c.URL, "http://"):
		return fmt.Errorf("%s hung up without an answer; if it uses TLS, write https://", c.URL)
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("%s has a certificate from an unknown authority: give that authority's file or fingerprint, as --help shows",
			c.URL)
	}
	return err
}
