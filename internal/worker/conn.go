package worker

import (
	"encoding/gob"
	"io"
)

// Conn is one end of the pipes between a worker and its parent.
type Conn struct {
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func newConn(from io.Reader, to io.Writer) *Conn {
	return &Conn{encoder: gob.NewEncoder(to), decoder: gob.NewDecoder(from)}
}

// Send writes a message, which must suit encoding/gob.
func Send[Message any](c *Conn, message Message) error { return c.encoder.Encode(message) }

// Receive reads the next message.
func Receive[Message any](c *Conn) (message Message, err error) {
	err = c.decoder.Decode(&message)
	return message, err
}
