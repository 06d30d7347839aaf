package auth

// Person is what a provider said of someone who signed in. It is stored with their session.
type Person struct {
	// Issuer is the provider's address, and Subject its lasting id for the person.
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
	// Login is set only by GitHub, and the rest only by an OpenID provider.
	Login string `json:"login,omitempty"`
	// Email is set only if the provider has verified it.
	Email string `json:"email,omitempty"`
	// Username may be the person's own choice, so it gives no role.
	Username string   `json:"username,omitempty"`
	Groups   []string `json:"groups,omitempty"`
}

// Actor names the person as the config file would.
func (p Person) Actor() string {
	switch {
	case p.Login != "":
		return "github:" + p.Login
	case p.Email != "":
		return "email:" + p.Email
	case p.Username != "":
		return "subject:" + p.Subject + " (" + p.Username + ")"
	}
	return "subject:" + p.Subject
}
