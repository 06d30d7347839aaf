package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/flakeline/flakeline/internal/app/datadir"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// behindNginx is the same server as reached through a bare proxy_pass.
func behindNginx(t *testing.T, s *server) *server {
	t.Helper()
	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx"
	}
	listener := storetest.Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	socket := storetest.Must(listener.File())
	dir, address := t.TempDir(), listener.Addr().String()
	writeFile(t, filepath.Join(dir, "nginx.conf"), fmt.Sprintf(`daemon off; pid nginx.pid; error_log stderr; events {}
		http {
			access_log off;
			client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
			server { listen %s; location / { proxy_pass %s; } }
		}`, address, strings.TrimSuffix(s.url, "/")))
	nginx := exec.CommandContext(t.Context(), program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	// nginx takes over the sockets that this variable lists, so no other test can take the port first.
	nginx.Env, nginx.ExtraFiles, nginx.Stderr = []string{"NGINX=3;"}, []*os.File{socket}, t.Output()
	nginx.Cancel = func() error { return nginx.Process.Signal(syscall.SIGTERM) } // So that it ends its worker.
	if err := nginx.Start(); err != nil {
		t.Fatalf("%v: make test installs nginx", err)
	}
	t.Cleanup(func() { _ = nginx.Wait() })
	_, _ = listener.Close(), socket.Close()
	proxied := "http://" + address + "/"
	return &server{t: t, url: proxied, token: s.token, link: strings.Replace(s.link, s.url, proxied, 1)}
}

func TestBehindNginxNothingIsOpenWithoutAToken(t *testing.T) {
	m, report := newMachine(t), filepath.Join(t.TempDir(), "junit.xml")
	writeFile(t, report, red)
	m.ingest(report)
	s := behindNginx(t, m.serve())
	for _, line := range []string{"GET api/v1/projects/default/failures", "GET p/default/runs/1", "GET metrics", "DELETE api/v1/projects/default",
		"POST api/v1/projects/other/uploads?job=unit&build=1&result=failure"} {
		method, path, _ := strings.Cut(line, " ")
		if status, text := s.ask(method, path, nil, "Authorization", ""); status != http.StatusUnauthorized || strings.Contains(text, "stale") {
			t.Errorf("%s answered %d %s", line, status, text)
		}
	}
	secret := strings.TrimSpace(string(storetest.Must(m.command("flakeline-admin", "token", "create", "--scope", "upload").Output())))
	wantParts(t, m.runner(s, "FLAKELINE_TOKEN="+secret).run(0, "flakeline", "upload", "--job", "unit", "--build", "2", report), "1 failed", s.url+"p/default/runs/")

	browser := browsertest.New(t)
	browser.Open(s.url + "sign-in?next=/p/default/rules")
	browser.Type(`//input[@name="token"]`, s.token)
	browser.Follow(`//button[.="Sign in"]`)
	wantParts(t, browser.Value(`location.href + " " + document.body.innerText`), s.url+"p/default/rules", "Sign out")
}

func TestThePrintedLinkSignsTheBrowserIn(t *testing.T) {
	m, report := newMachine(t), filepath.Join(t.TempDir(), "junit.xml")
	writeFile(t, report, red)
	m.ingest(report)
	s := m.serve()
	browser := browsertest.New(t)
	browser.Open(s.link)
	wantParts(t, browser.Value(`location.pathname + " " + document.body.innerText`), "/p/default", "the lock file is stale", "Sign out")
	browser.Open("about:blank")
	s.stop()
	if strings.Contains(s.link+s.log.String(), s.token) {
		t.Errorf("the token was printed: %s\n%s", s.link, &s.log)
	}

	deployed := m.serve("--public-url", "https://flakeline.example.com")
	if deployed.link != "" || deployed.token != s.token {
		t.Errorf("a deployed server printed %q, or changed the token", deployed.link)
	}
}

func TestTheOwnersTokenGoesOnlyToItsOwnServer(t *testing.T) {
	m := newMachine(t)
	s := m.serve()
	m.run(0, "flakeline", "tests", "--server", s.url)
	m.run(0, "flakeline", "tests", "--server", strings.Replace(s.url, "127.0.0.1", "localhost", 1))

	var sent atomic.Bool
	relay := httputil.NewSingleHostReverseProxy(storetest.Must(url.Parse(s.url)))
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.URL, r.Header), s.token) {
			sent.Store(true)
		}
		relay.ServeHTTP(w, r)
	}))
	defer other.Close()
	wantParts(t, m.run(1, "flakeline", "tests", "--server", other.URL), "401", "set FLAKELINE_TOKEN")
	if sent.Load() {
		t.Error("a program that passes requests on to the server was sent the token")
	}

	// Had it been sent the token, the server of another folder would call it a wrong one.
	wantParts(t, m.run(1, "flakeline", "tests", "--server", newMachine(t).serve().url), "this needs a token of project default")
	wantParts(t, m.run(1, "flakeline", "tests", "--server", s.url, "--data-dir", t.TempDir()), "--data-dir")
}

func TestAServerWithItsOwnTokenNeedsNoDataFolder(t *testing.T) {
	m := newMachine(t)
	storetest.Must(datadir.EnsureOwnerToken(m.dataDir()))
	s := m.serve("--token", "the-servers", "--data-dir", filepath.Join(os.DevNull, "data"))
	if status, _ := s.ask(http.MethodGet, "metrics", nil, "Authorization", "Bearer the-servers"); status != http.StatusOK {
		t.Errorf("it answered %d", status)
	}
	s.stop()
	wantParts(t, s.log.String(), "there is no owner's token")
}
