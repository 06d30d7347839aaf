package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net"
)

// ChallengeHeader, sent to /healthz, gets ProofHeader back.
const ChallengeHeader, ProofHeader = "Flakeline-Challenge", "Flakeline-Proof"

// Proof shows that the server at an address knows the owner's token, and does not give the token away.
// The address is the server's end of the connection, so a program that passes the challenge on to the true server gains nothing.
func Proof(ownerToken, challenge string, server net.Addr) string {
	mac := hmac.New(sha256.New, []byte(ownerToken))
	mac.Write([]byte(server.String() + " " + challenge))
	return hex.EncodeToString(mac.Sum(nil))
}
