package githubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// AppID is the id of the App that AddApp registers.
const AppID = 4711

// appKey is made once, as that takes a while.
var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

type app struct {
	slug string
	// owners have it installed. An installation's id is that of its owner, and its token reaches only that owner's repositories.
	owners []string
}

// AddApp registers an App, installed for the given owners, and returns its private key in PEM. It writes as SLUG[bot].
func (s *Server) AddApp(slug string, owners ...string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.app = &app{slug, owners}
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())})
}

// isAppJWT goes by the real clock, as its signer does.
func (s *Server) isAppJWT(secret string) bool {
	if s.app == nil {
		return false
	}
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(secret, &claims, func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil }, jwt.WithValidMethods([]string{"RS256"}))
	return err == nil && claims.Issuer == strconv.Itoa(AppID) && claims.IssuedAt != nil && claims.ExpiresAt != nil && time.Until(claims.ExpiresAt.Time) <= 10*time.Minute
}

func isAppPath(path string) bool {
	return path == "/app" || strings.HasPrefix(path, "/app/") || strings.HasSuffix(path, "/installation")
}

func (s *Server) getApp(w http.ResponseWriter, _ *http.Request) {
	fields := linked(object{"id": AppID, "slug": s.app.slug, "name": s.app.slug, "description": nil, "owner": accountJSON(AccountOf("maker")),
		"permissions": object{"issues": "write"}, "events": []string{}}, s.URL+"/app", "external html")
	send(w, http.StatusOK, with(fields, founded, "created_at updated_at"))
}

func (s *Server) getInstallation(c call) {
	owner := c.repo.owner()
	if !slices.ContainsFunc(s.app.owners, sameName(owner)) {
		refuse(c.w, http.StatusNotFound, "Not Found")
		return
	}
	fields := linked(object{"id": idOf(owner), "app_id": AppID, "app_slug": s.app.slug, "target_id": idOf(owner), "target_type": "Organization",
		"repository_selection": "all", "permissions": object{"issues": "write"}, "events": []string{}}, WebURL, "access_tokens html repositories")
	send(c.w, http.StatusOK, with(with(fields, founded, "created_at updated_at"), nil, "account single_file_name suspended_by suspended_at"))
}

func (s *Server) createInstallationToken(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(s.app.owners, func(owner string) bool { return fmt.Sprint(idOf(owner)) == r.PathValue("installation") })
	if i < 0 {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	secret := "ghs_" + rand.Text() + rand.Text()
	s.tokens[secret] = Token{Login: s.app.slug + "[bot]", owner: s.app.owners[i], expires: s.now().Add(time.Hour)}
	send(w, http.StatusCreated, object{"token": secret, "expires_at": s.tokens[secret].expires})
}

func (r *repo) owner() string {
	owner, _, _ := strings.Cut(r.name, "/")
	return owner
}
