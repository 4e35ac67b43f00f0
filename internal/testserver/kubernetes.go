package testserver

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// KubeAdmin is the user of an [APIServer] who may do everything. Each user's token is its name.
const KubeAdmin = "admin"

// An APIServer is the URL of a kube-apiserver, which signs its own certificate.
type APIServer string

// StartAPIServer runs a kube-apiserver on an etcd, with one namespace. The users
// may do nothing until they are allowed to. A restart kills both servers.
func StartAPIServer(t testing.TB, namespace string, users ...string) (api APIServer, restart func()) {
	etcd := Start(t, Etcd())
	s := Start(t, Config{
		Program: "kube-apiserver",
		Install: "conda-forge's kubernetes-server",
		Args: func(s *Server) []string {
			tokens, key := writeSecrets(t, s.Dir, users)
			return []string{
				"--etcd-servers=http://" + etcd.Addrs[0], "--cert-dir=" + s.Dir,
				"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port=" + s.Port(0),
				"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
				"--token-auth-file=" + tokens, "--authorization-mode=RBAC",
				"--service-account-issuer=https://127.0.0.1", "--service-account-key-file=" + key, "--service-account-signing-key-file=" + key,
			}
		},
		Ready: func(ctx context.Context, s *Server) error {
			_, err := APIServer("https://"+s.Addrs[0]).Call(ctx, http.MethodGet, "/readyz", "")
			return err
		},
	})
	api = APIServer("https://" + s.Addrs[0])
	api.MustCall(t, http.MethodPost, "/api/v1/namespaces", `{"metadata":{"name":"`+namespace+`"}}`)
	return api, func() {
		s.Kill()
		etcd.Restart()
		s.Restart()
	}
}

func writeSecrets(t testing.TB, dir string, users []string) (tokenFile, keyFile string) {
	tokens := fmt.Sprintf("%s,%[1]s,%[1]s,system:masters\n", KubeAdmin)
	for _, user := range users {
		tokens += fmt.Sprintf("%s,%[1]s,%[1]s\n", user)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.MarshalECPrivateKey(key)
	tokenFile, keyFile = filepath.Join(dir, "tokens.csv"), filepath.Join(dir, "service-account.key")
	if err := errors.Join(err,
		os.WriteFile(tokenFile, []byte(tokens), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	return tokenFile, keyFile
}

// Call sends a request as the administrator, and returns the body of its answer. A PATCH is a merge patch.
func (api APIServer) Call(ctx context.Context, method, path, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, string(api)+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+KubeAdmin)
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := (&http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}).RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return string(answer), err
}

// MustCall is Call for a request that must succeed.
func (api APIServer) MustCall(t testing.TB, method, path, body string) string {
	t.Helper()
	answer, err := api.Call(t.Context(), method, path, body)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

// AllowLeases grants verbs on the namespace's Leases to user, and returns when the server has noticed.
func (api APIServer) AllowLeases(t testing.TB, namespace, user string, verbs ...string) {
	t.Helper()
	rbac := "/apis/rbac.authorization.k8s.io/v1/namespaces/" + namespace
	api.MustCall(t, http.MethodPost, rbac+"/roles", fmt.Sprintf(
		`{"metadata":{"name":%q},"rules":[{"apiGroups":["coordination.k8s.io"],"resources":["leases"],"verbs":["%s"]}]}`, user, strings.Join(verbs, `","`)))
	api.MustCall(t, http.MethodPost, rbac+"/rolebindings", fmt.Sprintf(
		`{"metadata":{"name":%q},"roleRef":{"kind":"Role","name":%[1]q},"subjects":[{"kind":"User","name":%[1]q}]}`, user))
	review := fmt.Sprintf(
		`{"spec":{"user":%q,"resourceAttributes":{"namespace":%q,"group":"coordination.k8s.io","resource":"leases","verb":%q}}}`, user, namespace, verbs[0])
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if answer, _ := api.Call(t.Context(), http.MethodPost, "/apis/authorization.k8s.io/v1/subjectaccessreviews", review); strings.Contains(answer, `"allowed":true`) {
			return
		}
	}
	t.Fatalf("the server has not noticed the Role of %s", user)
}
